# Serves the exported model that is mounted at /model.
FROM python:3.12-slim AS wheel
COPY . /source
RUN pip wheel --no-deps --wheel-dir /wheel /source

FROM python:3.12-slim
COPY runtime-requirements.txt /tmp/
COPY --from=wheel /wheel /tmp/wheel
RUN pip install --no-cache-dir -r /tmp/runtime-requirements.txt && pip install --no-cache-dir --no-deps /tmp/wheel/*.whl
USER 65534
EXPOSE 8000
ENTRYPOINT ["nnertk", "serve", "--host", "0.0.0.0"]
CMD ["/model"]
