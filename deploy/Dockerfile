# From the repository's root: docker build -f deploy/Dockerfile -t sms-filter-agent:0.1.0 .
FROM python:3.14.8-slim-bookworm AS base

# The entry point picks a faster processor class where it can. This one is for `docker exec`.
ENV PATH=/opt/sms/bin:$PATH \
    NUMBA_CPU_NAME=generic \
    NUMBA_CACHE_DIR=/tmp/kernel \
    PYTHONUNBUFFERED=1

FROM base AS build
COPY . /source
RUN sh /source/deploy/image/install.sh /source /opt/sms

FROM base
COPY --from=build /opt/sms /opt/sms
RUN useradd --uid 10001 --no-create-home --shell /usr/sbin/nologin sms && install -d -o sms -g sms /state
USER 10001:10001
EXPOSE 8080 9464
ENTRYPOINT ["/opt/sms/bin/entrypoint"]
CMD ["run"]
