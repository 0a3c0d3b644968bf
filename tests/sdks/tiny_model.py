"""Writes a model for llama.cpp that answers "ok" to everything, so that no test downloads one.

Its tokens are bytes, and its one layer adds nothing. So the output matrix is a table of which token
follows which.
"""

import sys

import gguf
import numpy

WIDTH = 32
TOKENS = ["<unk>", "<s>", "</s>"] + [f"<0x{byte:02X}>" for byte in range(256)]
O_TOKEN, K_TOKEN, END = 3 + ord("o"), 3 + ord("k"), 2

writer = gguf.GGUFWriter(sys.argv[1], "llama")
writer.add_context_length(131072)
writer.add_embedding_length(WIDTH)
writer.add_feed_forward_length(WIDTH)
writer.add_block_count(1)
writer.add_head_count(1)
writer.add_layer_norm_rms_eps(1e-5)
writer.add_tokenizer_model("llama")
writer.add_token_list(TOKENS)
writer.add_token_scores([0.0] * len(TOKENS))
special = [gguf.TokenType.UNKNOWN, gguf.TokenType.CONTROL, gguf.TokenType.CONTROL]
writer.add_token_types(special + [gguf.TokenType.BYTE] * 256)

embedding, output = numpy.zeros((2, len(TOKENS), WIDTH), numpy.float32)
embedding[:, 0] = 1
embedding[[O_TOKEN, K_TOKEN]] = numpy.eye(WIDTH)[1:3]
output[[O_TOKEN, K_TOKEN, END], [0, 1, 2]] = 100
writer.add_tensor("token_embd.weight", embedding)
writer.add_tensor("output.weight", output)
for name in ("output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"):
    writer.add_tensor(f"{name}.weight", numpy.ones(WIDTH, numpy.float32))
for name in ("attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"):
    writer.add_tensor(f"blk.0.{name}.weight", numpy.zeros((WIDTH, WIDTH), numpy.float32))
writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
writer.close()
