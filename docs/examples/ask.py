"""Asks, waits, redeems, and runs only the action that came back. Needs OKAYD_URL and OKAYD_KEY."""
import json
import os
import sys
import uuid
from urllib.request import Request, urlopen


def call(path, body=None):
    """Raises on anything but success, so no error can pass for a yes."""
    request = Request(
        os.environ["OKAYD_URL"] + path,
        data=body and json.dumps(body).encode(),
        headers={"Authorization": "Bearer " + os.environ["OKAYD_KEY"]},
    )
    with urlopen(request, timeout=60) as response:
        return json.load(response)


def refund(amount):
    print("Refunded", amount)


view = call("/v1/requests", {"request_id": str(uuid.uuid4()), "action": {"type": "refund", "amount": 120}})
while view["status"] == "pending":
    view = call(f"/v1/requests/{view['id']}?wait=30")
if "token" not in view:
    sys.exit(view["message"])

receipt = call("/v1/redeem", {"token": view["token"], "action": view["action"]})
refund(receipt["action"]["amount"])  # A person may have changed it.
call(f"/v1/requests/{view['id']}/execution", {"status": "succeeded"})
