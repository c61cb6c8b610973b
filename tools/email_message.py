"""Email. With BOTPLAN_SMTP_HOST set it is sent; otherwise it is saved in the home's drafts/ folder."""

import os
import re
import secrets
import smtplib
import ssl
from contextlib import closing, suppress
from datetime import datetime
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import formatdate, make_msgid, parseaddr

from botplan import ToolError, tool
from botplan.core.files import write_atomically
from botplan.core.home import Home

HOST = os.environ.get("BOTPLAN_SMTP_HOST", "")
TIMEOUT_SECONDS = 30
PORTS = {"starttls": "587", "tls": "465", "none": "25"}


# The name says what really happens, so that the model does not report a draft as sent.
@tool(
    name="send_email" if HOST else "draft_email",
    description="Send an email." if HOST else "Write an email and save it as a draft.",
    effects="write",
    confirm=True,
)
def email(to: str, subject: str, body: str) -> str:
    """
    Args:
        to: an email address
    """
    recipients = [address.strip() for address in re.split("[,;]", to) if address.strip()]
    if not recipients or not all(re.fullmatch(r"[\w.+'=%-]+@[\w-]+(\.[\w-]+)+", a) for a in recipients):
        raise ToolError(f'"{to}" is not an email address.')
    message = EmailMessage(SMTP)
    message["To"] = ", ".join(recipients)
    message["Subject"] = " ".join(subject.split())
    message["Date"] = formatdate(localtime=True)
    if sender := os.environ.get("BOTPLAN_SMTP_FROM") or os.environ.get("BOTPLAN_SMTP_USER"):
        message["From"] = sender
    message.set_content(body, cte="quoted-printable")
    return _send(message, recipients) if HOST else _save_draft(message)


def _save_draft(message: EmailMessage) -> str:
    message["X-Unsent"] = "1"  # mail programs open such a file for editing
    name = f"drafts/{datetime.now():%Y-%m-%d}-{secrets.token_hex(3)}.eml"
    write_atomically(Home.locate().root / name, message.as_bytes(policy=SMTP.clone(utf8=True)))
    return f"Saved a draft to {message['To']} as {name}. It was not sent."


def _send(message: EmailMessage, recipients: list[str]) -> str:
    security = os.environ.get("BOTPLAN_SMTP_SECURITY", "").lower()
    port = os.environ.get("BOTPLAN_SMTP_PORT") or PORTS.get(security, PORTS["starttls"])
    security = security or ("tls" if port == PORTS["tls"] else "starttls")
    user = os.environ.get("BOTPLAN_SMTP_USER")
    if security not in PORTS or not port.isdecimal():
        raise ToolError(
            "Not sent: BOTPLAN_SMTP_SECURITY must be starttls, tls or none, and the port a number."
        )
    if user and security == "none":
        raise ToolError("Not sent: a password needs BOTPLAN_SMTP_SECURITY set to starttls or tls.")
    _, at, domain = parseaddr(message.get("From", ""))[1].rpartition("@")
    if not at:
        raise ToolError("Not sent: set BOTPLAN_SMTP_FROM to the sender's address.")
    message["Message-ID"] = make_msgid(domain=domain)
    context = ssl.create_default_context()
    server: smtplib.SMTP
    try:
        if security == "tls":
            server = smtplib.SMTP_SSL(HOST, int(port), domain, timeout=TIMEOUT_SECONDS, context=context)
        else:
            server = smtplib.SMTP(HOST, int(port), domain, timeout=TIMEOUT_SECONDS)
        with closing(server):
            if security == "starttls":
                server.starttls(context=context)
            if user:
                server.login(user, os.environ.get("BOTPLAN_SMTP_PASSWORD", ""))
            refused = server.send_message(message, to_addrs=recipients)
            with suppress(OSError):  # the message is accepted, however the goodbye goes
                server.quit()
    except (smtplib.SMTPAuthenticationError, UnicodeError):
        raise ToolError("Not sent: the mail server refused the user name or password.") from None
    except OSError as error:
        raise ToolError(f"Sending through {HOST} failed: {error}") from error
    sent = ", ".join(address for address in recipients if address not in refused)
    return f"Sent the email to {sent}." + (f" The server refused {', '.join(refused)}." if refused else "")
