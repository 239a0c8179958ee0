#!/bin/sh
# A key that s2v made for itself would be lost with the container, and the data with it.
: "${S2V_KEY:?is required. Make one with: openssl rand -hex 32}"
exec s2v "$@"
