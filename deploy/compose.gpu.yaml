# Added to compose.yaml on a computer with an NVIDIA GPU. See docs/deploy.md.
services:
  clinic:
    build:
      args:
        DEVICE: cuda
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: 1
              capabilities: [gpu]
