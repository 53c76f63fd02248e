"""Generated support messages with known subjects."""

import datetime

import numpy as np
import polars as pl

FILLER = "the a to my i is it and for of please can you this have with not was on but".split()  # noqa: SIM905
SUBJECTS = {
    "billing": "invoice charge refund payment receipt card bank tax price discount fee balance",
    "delivery": "parcel courier tracking address late package depot driver door label van route",
    "account": "password login email profile reset locked username verify code token session name",
    "device": "screen battery cable button speaker camera charger case lens display port sensor",
    "outage": "outage server timeout crash offline error gateway down lag spike DNS cloud",
    "garden": "seeds soil compost roses hedge lawn spade greenhouse tulips weeds mower fence",
}
USUAL = ("billing", "delivery", "account", "device")
CHINESE = {
    "billing": "发票 付款 收据 银行 价格 折扣 余额 费用 账单 税率",
    "delivery": "包裹 快递 地址 仓库 司机 物流 签收 派送 单号 延误",
    "outage": "服务器 崩溃 超时 断网 故障 宕机 报错 网关",
}
THAI = {
    "billing": "ใบเสร็จ ชำระเงิน ธนาคาร ราคา ส่วนลด ภาษี ยอดเงิน บัตร",
    "delivery": "พัสดุ ขนส่ง ที่อยู่ คลังสินค้า คนขับ ล่าช้า กล่อง ติดตาม",
    "outage": "เซิร์ฟเวอร์ ระบบล่ม ขัดข้อง เชื่อมต่อ หมดเวลา ผิดพลาด",
}


def words_of(subject):
    return set(SUBJECTS[subject].split())


def messages(count, subjects=USUAL, seed=0):
    """Each has a subject's words, filler, and a few words from a long tail."""
    subjects = [subjects] if isinstance(subjects, str) else subjects
    random = np.random.default_rng([seed, count, *"".join(subjects).encode()])
    texts = []
    for subject in random.choice(subjects, count):
        words = [
            *random.choice(SUBJECTS[subject].split(), 5),
            *random.choice(FILLER, 8),
            *(f"w{number}" for number in random.integers(0, 1500, 4)),
        ]
        texts.append(" ".join(random.permutation(words)))
    return texts


def unspaced(count, vocabulary, subjects, seed):
    random = np.random.default_rng(seed)
    chosen = random.choice(subjects, count)
    return ["".join(random.choice(vocabulary[subject].split(), 7)) for subject in chosen]


def weekly(weeks, each, extra=lambda week: 0, subject="outage", seed=0):
    """Dated messages from Monday 5 January 2026, with `extra(week)` more about a subject."""
    rows = []
    for week in range(weeks):
        size = each(week) if callable(each) else each
        texts = messages(size, seed=1000 * seed + week) + messages(extra(week), subject, week)
        start = datetime.date(2026, 1, 5) + datetime.timedelta(weeks=week)
        rows += [(text, start + datetime.timedelta(n % 7)) for n, text in enumerate(texts)]
    return pl.DataFrame(rows, ["text", "date"], orient="row")
