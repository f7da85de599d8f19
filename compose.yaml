# The clinic and Label Studio behind an HTTPS proxy. Start with docs/deploy.md.
x-always: &always
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local # which rotates its files

services:
  clinic:
    <<: *always
    build: .
    init: true
    cap_drop: [ALL]
    stop_grace_period: 20s
    environment:
      TZ: ${TIME_ZONE:?set it in .env}
      # The port is not published, so visitors come only through the proxy, which rewrites these headers.
      FORWARDED_ALLOW_IPS: "*"
      LEAFCLINIC_LABEL_STUDIO_URL: http://label-studio:8080
      LEAFCLINIC_LABEL_STUDIO_PUBLIC_URL: https://${CLINIC_HOST:?set it in .env}:8443
      LEAFCLINIC_LABEL_STUDIO_TOKEN: ${LABEL_STUDIO_TOKEN:?set it in .env}
    volumes:
      - clinic:/data

  label-studio:
    <<: *always
    image: heartexlabs/label-studio:1.23.2
    logging:
      driver: none # it logs every address, and the invitation link holds a token
    environment:
      LABEL_STUDIO_USERNAME: ${LABEL_STUDIO_EMAIL:?set it in .env}
      LABEL_STUDIO_PASSWORD: ${LABEL_STUDIO_PASSWORD:?set it in .env}
      LABEL_STUDIO_USER_TOKEN: ${LABEL_STUDIO_TOKEN}
      LABEL_STUDIO_ENABLE_LEGACY_API_TOKEN: "true"
      LABEL_STUDIO_HOST: https://${CLINIC_HOST}:8443
      CSRF_TRUSTED_ORIGINS: https://${CLINIC_HOST}:8443
      SESSION_COOKIE_SECURE: "1" # read as a number
      DISABLE_SIGNUP_WITHOUT_LINK: "true"
      COLLECT_ANALYTICS: "false"
      LATEST_VERSION_CHECK: "false"
      SENTRY_DSN: ""
      FRONTEND_SENTRY_DSN: ""
    volumes:
      - label-studio:/label-studio/data

  proxy:
    <<: *always
    image: caddy:2.11
    ports: ["80:80", "443:443", "8443:8443"]
    environment:
      CLINIC_HOST: ${CLINIC_HOST}
      CERTIFICATE: ${CERTIFICATE:?set it in .env}
    volumes:
      - ./deploy/Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data

volumes:
  clinic:
  label-studio:
  certificates:
