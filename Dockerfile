FROM python:3.14-slim AS build
# The usual build of torch for Linux brings gigabytes of GPU libraries, which the product does not use.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
ENV PIP_NO_CACHE_DIR=1
WORKDIR /app/source
RUN python -m venv --without-pip /app/venv
COPY requirements.txt .
RUN pip --python /app/venv install --no-deps --index-url "$TORCH_INDEX" "$(grep '^torch==' requirements.txt)"
RUN pip --python /app/venv install --requirement requirements.txt
COPY . .
RUN pip wheel --no-deps --wheel-dir dist . && pip --python /app/venv install --no-deps dist/*.whl

FROM python:3.14-slim
ENV PATH=/app/venv/bin:$PATH HOME=/app/home DIABETESAPP_HOME=/app/home
RUN install -d -o nobody -m 700 /app/home
COPY --from=build /app/venv /app/venv
USER nobody
WORKDIR /app/home
EXPOSE 8000
CMD ["diabetesapp", "web", "--bind", "0.0.0.0:8000"]
