"""The child process that is a llama.cpp server. It is run by path and imports nothing of ask, to start quickly.

It reads its settings as one line of JSON, prints its address, and ends when standard input closes.
"""

import json
import os
import sys

import xllamacpp


def main() -> None:
    settings = json.loads(sys.stdin.buffer.readline())
    params = xllamacpp.CommonParams()
    params.model.path = settings["path"]
    params.hostnames = ["127.0.0.1"]
    params.port = 0
    params.api_keys = [settings["key"]]  # any web page may call a loopback port
    params.n_ctx = settings["context"]
    params.n_parallel = 1  # seats take turns and reuse the packet's cache, which is as quick as a slot each
    params.cpuparams.n_threads = settings["writing_threads"]
    params.cpuparams_batch.n_threads = settings["reading_threads"]
    if params.n_ctx <= 4096:  # plain attention is quicker on a CPU, but its memory grows with the context
        params.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
    params.cache_ram_mib = params.verbosity = 0
    params.ui = params.endpoint_slots = params.warmup = params.ctx_shift = False
    server = xllamacpp.Server(params)
    print(server.listening_address, flush=True)
    sys.stdin.buffer.read()
    os._exit(0)  # an orderly exit would wait for the reply in progress


if __name__ == "__main__":
    main()
