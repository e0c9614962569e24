"""A few labelled messages, and ways to save them."""

import csv
import io
import json

import openpyxl

ROWS = [
    ("ham", "See you at 5, café by the station; bring “it”"),
    ("spam", 'WIN £500 now! Reply "YES" to 80000'),
    ("ham", "two lines\nof text"),
    ("spam", "Your parcel is held at example.test/p"),
]
TABLE = [("label", "text"), *ROWS]
FLAGGED = [(int(label == "spam"), text) for label, text in ROWS]


def as_csv(rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(rows)
    return out.getvalue()


def as_workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    out = io.BytesIO()
    book.save(out)
    return out.getvalue()


def as_json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)
