"""A Jasmin interceptor that rejects what `sms-agent serve` calls spam. See docs/gateways.md.

Jasmin runs this file for each message, with `routable` set, and rejects the message if the script fails. So
whatever goes wrong here, a time-out included, is logged and the message goes through.
"""

import json
import logging
import os
import urllib.request

URL = os.environ.get("SMS_CHECK_URL", "http://127.0.0.1:8081/v1/check")
TOKEN = os.environ.get("SMS_CHECK_TOKEN")
TIMEOUT = os.environ.get("SMS_CHECK_TIMEOUT", "0.25")

ESME_RSUBMITFAIL, FORBIDDEN = 0x45, 403


def as_text(value):
    return value.decode(errors="replace") if isinstance(value, bytes) else value


def message_of(pdu, account):
    params = pdu.params
    payload, coding = (
        params.get("short_message") or params.get("message_payload") or b"",
        params.get("data_coding"),
    )
    if not isinstance(coding, int | None):
        from smpp.pdu.pdu_encoding import DataCodingEncoder

        coding = DataCodingEncoder().encode(coding)[0]
    sender, recipient = as_text(params.get("source_addr")), as_text(params.get("destination_addr"))
    # Under both names, for a server with --format json or --format jasmin.
    message = {"sender": sender, "from": sender, "recipient": recipient, "to": recipient, "account": account}
    if isinstance(payload, str):
        message |= {"text": payload, "content": payload}
    else:
        message |= {"binary": payload.hex(), "coding": coding or 0}
    if params.get("sar_msg_ref_num") is not None:
        message["part"] = {
            "ref": params["sar_msg_ref_num"],
            "number": params.get("sar_segment_seqnum"),
            "of": params.get("sar_total_segments"),
        }
    return message


def is_spam(routable):
    account = getattr(getattr(routable, "user", None), "uid", None)
    messages, pdu = [], routable.pdu
    while pdu is not None:  # the HTTP API has already cut a long message into a chain of parts
        messages.append(message_of(pdu, account))
        pdu = getattr(pdu, "nextPdu", None)
    request = urllib.request.Request(URL, json.dumps(messages).encode(), {"Content-Type": "application/json"})
    if TOKEN:
        request.add_unredirected_header("Authorization", f"Bearer {TOKEN}")
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(request, timeout=float(TIMEOUT)) as response:
        return any(decision["verdict"] == "spam" for decision in json.load(response))


try:
    if is_spam(routable):  # noqa: F821
        smpp_status, http_status = ESME_RSUBMITFAIL, FORBIDDEN
except Exception as error:
    logging.getLogger("jasmin-interceptor").warning("Let a message through unchecked: %r", error)
