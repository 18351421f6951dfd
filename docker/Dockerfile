# Targets: cpu (the default), cuda and train. CUDA's libraries come as wheels, so all share one base.
ARG BASE=python:3.14-slim

FROM ${BASE} AS dependencies
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 UV_NO_CACHE=1 UV_COMPILE_BYTECODE=1
WORKDIR /src
COPY pyproject.toml requirements.txt ./
RUN python -m venv /opt/uv && /opt/uv/bin/pip install -c requirements.txt uv
RUN python -m venv --without-pip /opt/sonokine
RUN /opt/uv/bin/uv pip install --python /opt/sonokine -c requirements.txt -r pyproject.toml

FROM dependencies AS build-cpu
COPY LICENSE README.md ./
COPY service service
COPY training training
COPY models models
RUN /opt/uv/bin/uv pip install --python /opt/sonokine -c requirements.txt .

FROM build-cpu AS build-cuda
RUN /opt/uv/bin/uv pip install --python /opt/sonokine -c requirements.txt '.[cuda]'

FROM build-cpu AS build-train
RUN /opt/uv/bin/uv pip install --python /opt/sonokine -c requirements.txt '.[train]'

FROM ${BASE} AS runtime
ENV PATH=/opt/sonokine/bin:$PATH HOME=/tmp USER=sonokine SONOKINE_HOST=0.0.0.0 ORT_DISABLE_TELEMETRY=1
USER 10001:10001
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/health/ready'); exit(c.getresponse().status != 200)"]
ENTRYPOINT ["sonokine"]
CMD ["serve"]

FROM runtime AS train
COPY --from=build-train /opt/sonokine /opt/sonokine
HEALTHCHECK NONE
CMD ["train", "--help"]

FROM runtime AS cuda
COPY --from=build-cuda /opt/sonokine /opt/sonokine
ENV SONOKINE_DEVICE=cuda NVIDIA_DRIVER_CAPABILITIES=compute,utility

FROM runtime AS cpu
COPY --from=build-cpu /opt/sonokine /opt/sonokine
ENV SONOKINE_DEVICE=cpu
