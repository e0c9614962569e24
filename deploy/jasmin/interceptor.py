"""A Jasmin interceptor that rejects what `sms-agent serve` calls spam. See docs/gateways.md.

Jasmin runs this file for each message, with `routable` set, and rejects the message if the script fails. So
whatever goes wrong here, a time-out included, is logged and the message goes through.
"""


def is_spam(routable):
    # All in one function: Jasmin 0.11 runs a script so that its functions cannot see its other names.
    import json
    import os
    import urllib.request

    def as_text(value):
        return value.decode(errors="replace") if isinstance(value, bytes) else value

    def message_of(params):
        sender, recipient = as_text(params.get("source_addr")), as_text(params.get("destination_addr"))
        # Under both names, for a server with --format json or --format jasmin.
        message = {"sender": sender, "from": sender, "recipient": recipient, "to": recipient}
        message["account"] = getattr(getattr(routable, "user", None), "uid", None)
        payload = params.get("short_message") or params.get("message_payload") or b""
        coding = params.get("data_coding") or 0
        if not isinstance(coding, int):
            from smpp.pdu.pdu_encoding import DataCodingEncoder

            coding = DataCodingEncoder().encode(coding)[0]
        if isinstance(payload, str):
            message.update(text=payload, content=payload)
        else:
            message.update(binary=payload.hex(), coding=coding)
        if (ref := params.get("sar_msg_ref_num")) is not None:
            message["part"] = {
                "ref": ref,
                "number": params["sar_segment_seqnum"],
                "of": params["sar_total_segments"],
            }
        return message

    messages, pdu = [], routable.pdu
    while pdu is not None:  # the HTTP API has already cut a long message into a chain of parts
        messages.append(message_of(pdu.params))
        pdu = getattr(pdu, "nextPdu", None)
    url = os.environ.get("SMS_CHECK_URL", "http://127.0.0.1:8081/v1/check")
    request = urllib.request.Request(url, json.dumps(messages).encode(), {"Content-Type": "application/json"})
    if token := os.environ.get("SMS_CHECK_TOKEN"):
        request.add_unredirected_header("Authorization", f"Bearer {token}")
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(request, timeout=float(os.environ.get("SMS_CHECK_TIMEOUT", "0.25"))) as response:
        return any(decision["verdict"] == "spam" for decision in json.load(response))


try:
    if is_spam(routable):  # noqa: F821
        smpp_status, http_status = 0x45, 403  # ESME_RSUBMITFAIL, Forbidden
except Exception as error:
    import logging

    logging.getLogger("jasmin-interceptor-pb").warning("Let a message through unchecked: %r", error)
