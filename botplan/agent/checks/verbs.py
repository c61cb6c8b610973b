"""English verbs for what tools do."""

from collections.abc import Iterable

from botplan.core.words import keywords, stem

# Verbs that can word the same deed, as "base/past".
_DEEDS = [
    "send/sent email/emailed mail/mailed text/texted message/messaged forward/forwarded notify/notified "
    "reply/replied post/posted invite/invited inform/informed tell/told ask/asked share/shared "
    "publish/published",
    "add/added create/created schedule/scheduled book/booked reserve/reserved set/set save/saved "
    "order/ordered place/placed put/put "
    "draft/drafted store/stored record/recorded register/registered log/logged",
    "delete/deleted remove/removed cancel/cancelled cancel/canceled clear/cleared erase/erased drop/dropped",
    "update/updated change/changed modify/modified edit/edited set/set move/moved rename/renamed "
    "reschedule/rescheduled postpone/postponed turn/turned switch/switched enable/enabled disable/disabled "
    "adjust/adjusted mark/marked dim/dimmed activate/activated deactivate/deactivated",
    "pay/paid transfer/transferred buy/bought purchase/purchased order/ordered refund/refunded "
    "charge/charged deposit/deposited withdraw/withdrawn",
    "start/started stop/stopped restart/restarted play/played pause/paused launch/launched run/ran "
    "execute/executed install/installed deploy/deployed",
    "lock/locked unlock/unlocked open/opened close/closed",
    "call/called dial/dialed phone/phoned",
    "print/printed upload/uploaded download/downloaded",
]
_FAMILIES = [dict(pair.split("/")[::-1] for pair in family.split()) for family in _DEEDS]
BASE_OF = {past: base for family in _FAMILIES for past, base in family.items()}
_STEMS = [{stem(word) for word in (*family, *family.values())} for family in _FAMILIES]

DEEDS = frozenset().union(*_STEMS)
READING = frozenset(keywords("get find search list look lookup read fetch query check show resolve retrieve"))


def kin_of_any(stems: Iterable[str]) -> set[str]:
    """The stems of all verbs that can word the same deed as one of these."""
    given = set(stems)
    return set().union(*(family for family in _STEMS if family & given))
