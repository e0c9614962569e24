"""Strategies for texts that reach every part of the tokeniser."""

import random

from hypothesis import strategies as st

_WORDS = "a|I|x|1|0|42|123456|08001234567|+44|claim|cl41m|deIivery|ok.|c_l_a|c l a i m "
_LINKS = "https://|www.|bank|.com|.co.uk|bit.ly|/|@|[.]|https%3A%2F%2F"
_SIGNS = "$£.-_*:,!()%?#   \n\x00\x7f"
_OTHERS = "éıраф奖が😀𝐅½\u0301\u200b\u200d\ufe0f\ufdfa\ud83d"
_PARTS = [*_WORDS.split("|"), *_LINKS.split("|"), *_SIGNS, *_OTHERS, "x" * 70, "9" * 70]

awkward_texts = st.one_of(
    st.lists(st.sampled_from(_PARTS), max_size=60).map("".join), st.text(st.characters(), max_size=80)
)


def mixtures(count):
    chance = random.Random(0)
    return ["".join(chance.choices(_PARTS, k=chance.randrange(30))) for _ in range(count)]


# Model-written: one or two for each part of the tokeniser. `test_golden.py` depends on them.
SAMPLES = [
    "",
    "ok",
    "Hi Mark, your code is 481 516. Don't share it! @acme.example #481516",
    "Cl\u2062aim y0ur pr1ze, c l a i m y o u r p a r c e l, ac.count deIivery 𝐟𝐫𝐞𝐞 p\u0430rcel frée",
    "PAID N5,000.50 to SHOP.INFO on 2026-03-01 at 10:30, 15% off, ref AB12CD34, call +1 (800) 555-0199 or text 80086",
    "See https://bank.com@usps-redeliver.top/Xy7?q=https%3A%2F%2Fbit.ly/a,www.gov.uk, me@example.org or wa.me/15550100",
    "Larkfield Dental: lrkfd.com/Xy7 http://203.0.113.9:80/x my.blogspot.com https://bücher.de bad-shop[.]com ok.so",
    "Уважаемый клиент, ваш заказ готов наzakaz-24.top/a",
    "恭喜您中奖了！请访问example.cn领取 😀😀 รหัสผ่านของคุณคือ 4829 인증번호 नमस्ते दुनिया",
    "00550052004700450054002100200059006F00750020 supercalifragilisticexpialidocious " + "9" * 70,
]
