"""Prints the `Authorization` that botocore gives to the request on standard input."""

import json
import os
import sys

from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import EnvProvider

sent = json.load(sys.stdin)
signed = {name: value for name, value in sent["headers"].items() if name.startswith("x-amz-")}
request = AWSRequest("POST", sent["url"], data=sent["body"].encode())
signer = SigV4Auth(EnvProvider().load(), "bedrock", os.environ["AWS_REGION"])
assert signed["x-amz-content-sha256"] == signer.payload(request)
for name, value in signed.items():
    request.headers[name] = value
request.context["timestamp"] = signed["x-amz-date"]
text = signer.string_to_sign(request, signer.canonical_request(request))
signer._inject_signature_to_request(request, signer.signature(text, request))
print(request.headers["Authorization"])
