FROM mambaorg/micromamba:2.3.3 AS build
USER root

# On Linux, pip's torch brings 4 GB of CUDA libraries. For a CPU, conda-forge's build goes in first instead.
ARG DEVICE=cpu
RUN micromamba create --yes --quiet --prefix /opt/leafclinic --channel conda-forge python=3.11 pip \
    && case "$DEVICE" in \
        cpu) micromamba install --yes --quiet --prefix /opt/leafclinic --channel conda-forge \
            "pytorch=*=cpu*" "torchvision=*=cpu*" ;; \
        cuda) ;; \
        *) echo "DEVICE must be cpu or cuda, not $DEVICE" >&2; exit 1 ;; \
    esac

COPY . /source
RUN /opt/leafclinic/bin/python -m pip install --no-cache-dir /source


FROM debian:bookworm-slim
COPY --from=build /opt/leafclinic /opt/leafclinic
ENV PATH=/opt/leafclinic/bin:$PATH LANG=C.UTF-8 LEAFCLINIC_HOME=/data
RUN useradd --uid 1000 --create-home clinic && install --directory --owner clinic --group clinic --mode 700 /data
USER clinic
WORKDIR /home/clinic

# Compiles the networks into the user's cache now, so that no container has to.
RUN python -c "from engine.pipeline import Engine; Engine.load(device='cpu')"

VOLUME /data
EXPOSE 7860
HEALTHCHECK --start-period=2m \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 7860); c.request('GET', '/health'); assert c.getresponse().status == 200"]
ENTRYPOINT ["leafclinic"]
CMD ["serve", "--host", "0.0.0.0"]
