FROM python:3.12-slim

COPY . /source
RUN pip install --no-cache-dir "/source[metrics,postgres]" \
    && rm -r /source \
    && useradd --create-home --uid 10001 s2v \
    && install -d -o s2v -m 700 /data \
    && install -d /etc/s2v \
    && echo 'data_dir = "/data"' > /etc/s2v/config.toml
COPY --chmod=755 examples/entrypoint.sh /usr/local/bin/entrypoint

ENV S2V_CONFIG=/etc/s2v/config.toml S2V_CACHE=/data/cache
USER s2v
WORKDIR /data
VOLUME /data
ENTRYPOINT ["entrypoint"]
CMD ["run"]
