# Serves the exported model that is mounted at /model.
FROM python:3.12-slim AS base
# nnertk turns telemetry off itself. These cover whatever else is run in the image.
ENV ORT_DISABLE_TELEMETRY=1 HF_HUB_DISABLE_TELEMETRY=1 PIP_DISABLE_PIP_VERSION_CHECK=1

FROM base AS wheel
COPY . /source
RUN pip wheel --no-deps --wheel-dir /wheel /source

FROM base
COPY runtime-requirements.txt /tmp/
COPY --from=wheel /wheel /tmp/wheel
RUN pip install --no-cache-dir -r /tmp/runtime-requirements.txt && pip install --no-cache-dir --no-deps /tmp/wheel/*.whl
USER 65534
# That user has no home, and an hf:// model needs a cache.
ENV HF_HOME=/tmp/huggingface
EXPOSE 8000
ENTRYPOINT ["nnertk", "serve", "--host", "0.0.0.0"]
CMD ["/model"]
