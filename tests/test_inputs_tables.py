"""Every shape of table, in every container."""

import csv
import gzip
import io
import json
import random
from datetime import UTC, date, datetime, time

import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from exports import HEADER, ROLES, TIMED, as_csv, batches, by_id, grouped, kept, read, sales, write

import miner
from miner import InputError, UsageError
from miner.formats import even_json
from miner.formats.cursor import Cursor
from miner.formats.detect import recognise
from miner.kernels import cells
from miner.sources.files import tables as table_files

ROWS = sales(random.Random(1), 2)
BASKETS = list(grouped(ROWS).values())
TYPED = [[int(r), datetime.fromisoformat(t), code, float(q)] for r, t, code, q in ROWS]


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize(
    "text",
    [
        as_csv(ROWS),
        as_csv(ROWS, delimiter=";", lineterminator="\r\n"),
        as_csv(ROWS, delimiter="\t", quoting=csv.QUOTE_ALL),
        as_csv(ROWS, lineterminator=",,\r"),
        as_csv(ROWS).replace(",", " , "),
        "\ufeff" + as_csv(ROWS, [name.upper() for name in HEADER]).rstrip(),
        "Sales, by receipt\nMarch,,,\n\n" + as_csv(ROWS).replace("\n3,", "\n,,,\n\n3,"),
        as_csv(ROWS[:9]) + "\ufeff" + as_csv(ROWS[9:]) + "Total,,,99\n",
        as_csv(random.Random(2).sample(ROWS, len(ROWS))),
        "".join(
            json.dumps(dict(zip(HEADER, row, strict=True)), default=str) + "\n" for row in TYPED
        ),
        gzip.compress(as_csv(ROWS).encode()),
    ],
    ids=range(11),
)
def test_spellings_of_a_long_table(tmp_path, text):
    assert read(write(tmp_path / "export", text), **TIMED, where="quantity > 0") == BASKETS


def test_containers_of_a_long_table(tmp_path):
    frame = pd.DataFrame(TYPED, columns=HEADER)
    pq.write_table(pa.table(frame), tmp_path / "a.parquet", row_group_size=7)
    sheets = {"Notes": [["x"]], "A": [["Sales"], [], HEADER, *TYPED[:9]], "B": [HEADER, *TYPED[9:]]}
    polars = pl.from_pandas(frame)
    for source in (
        tmp_path / "a.parquet",
        workbook(tmp_path / "a.xlsx", **sheets),
        frame,
        frame.astype({"Code": "category", "Receipt": float}).set_index("Receipt"),
        frame.assign(Time=frame.Time.dt.tz_localize("Asia/Tokyo"), Other=object()),
        frame.to_dict("records"),
        polars,
        polars.lazy().with_columns(pl.col("Code").cast(pl.Categorical)),
        pa.table(frame),
        pa.table(frame).to_reader(5),
    ):
        assert read(source, **TIMED, where="Quantity > 0") == BASKETS, type(source)


def test_ids_and_items_stay_text(tmp_path, db):
    text = 'id,item\n007,007\n7,12E3\n7,NA\nC581228,"a ""b"",\nc"\n007,12" pan\n'
    with miner.open(db) as store:
        store.ingest(write(tmp_path / "a.csv", text), basket="id", item="item")
        assert by_id(store) == {
            "007": ["007", '12" pan'],
            "7": ["12E3", "NA"],
            "C581228": ['a "b",\nc'],
        }
    frame = pd.DataFrame({"id": [1, "C2", 1], "item": [4006381333931.0, 1.5, None]})
    assert read(frame, basket="id", item="item") == [["4006381333931"], ["1.5"]]


def test_a_key_of_two_columns_labels_and_attributes(tmp_path, db):
    text = (
        "shop,no,date,clock,code,name,town\n"
        "a|b,c,2024-03-01,10:05,1,Tea,\n"
        "a,b|c,2024-03-01,11:00,1,damaged,\n"
        "a|b,c,2024-03-01,10:00,2,,Ely\n"
        "a,d,2024-03-01,12:00,1,Tea,Rye\n"
    )
    options = {"item": "code", "label": "name", "time": "date,clock", "attribute": "Town"}
    with miner.open(db) as store:
        store.ingest(write(tmp_path / "a.csv", text), basket="shop,no", **options)
        rows = store.sql(
            "select items, hour(time) h, minute(time) m, attributes['Town'] from baskets order by t"
        )
        assert [list(row.values()) for row in rows] == [
            [["1", "2"], 10, 0, "Ely"],
            [["1"], 11, 0, None],
            [["1"], 12, 0, "Rye"],
        ]
        assert store.top(min_count=1).labels == {"1": "Tea"}


def test_a_table_without_a_header(tmp_path):
    path = write(tmp_path / "a.csv", "1,tea\n1,jam\n2,tea\n")
    assert read(path, basket="1", item="2") == [["jam", "tea"], ["tea"]]


@pytest.mark.parametrize(("yes", "no"), [("TRUE", "FALSE"), ("1", "0"), ("yes", "no"), ("t", "")])
@pytest.mark.parametrize("index", ["", "TID", None])
def test_one_hot(tmp_path, yes, no, index):
    rows = [[yes, no, yes], [no, yes, no], [yes, yes, yes], [no, no, yes]]
    header = ["tea", "jam", "ice cream"]
    if index is not None:
        header, rows = [index, *header], [[number, *row] for number, row in enumerate(rows)]
    expected = [["ice cream", "tea"], ["jam"], ["ice cream", "jam", "tea"], ["ice cream"]]
    assert read(write(tmp_path / "a.csv", as_csv(rows, header))) == expected


def test_one_hot_with_another_column_is_never_read_as_names(tmp_path):
    rows = [[*(str(n % k == 0) for k in range(1, 7)), f"note {n % 2}"] for n in range(12)]
    expected = [[name for k, name in enumerate("abcdef", 1) if n % k == 0] for n in range(12)]
    assert read(write(tmp_path / "a.csv", as_csv(rows, [*"abcdef", "Remark"]))) == expected
    with pytest.raises(InputError, match="no row names all of its columns"):
        read(write(tmp_path / "b.csv", as_csv(rows, [*"abcdef", ""])))


def test_one_hot_frames_counts_and_faults(tmp_path):
    frame = pd.DataFrame({"a": [True, False, True], "b": [1, 0, 0]})
    assert read(frame) == read(frame.astype(pd.SparseDtype(int, 0))) == [["a", "b"], [], ["a"]]
    assert read(write(tmp_path / "a", "a,b\n2,0\n0,5\n"), format="onehot") == [["a"], ["b"]]
    with pytest.raises(InputError, match=r"line 22: .*b is 'maybe'"):
        read(write(tmp_path / "b", "a,b,c\n" + "1,0,1\n" * 20 + "1,maybe,0\n"))


def test_attribute_tables(tmp_path, db):
    rng, header = random.Random(3), ["Cap", "Odor", "Ring", "Root", "Veil"]
    rows = [[*rng.choices("pq", k=3), rng.choice(["r", ""]), "w"] for _ in range(40)]
    expected = [[f"{n}={v}" for n, v in zip(header, row, strict=True) if v] for row in rows]
    path = write(tmp_path / "a.csv", as_csv(rows, header))
    assert read(path, columns="veil") == [["veil=w"]] * 40
    with miner.open(db) as store:
        store.ingest(path)
        store.ingest(write(tmp_path / "b.csv", as_csv(rows[1:], [n.upper() for n in header])))
        assert kept(store) == expected + expected[1:]


def test_json_lines(tmp_path):
    path = write(
        tmp_path / "log",
        '{"level": "warn", "tags": ["a", "b"], "http": {"code": 500, "took": 1.50}}\n\n'
        '{"Level": "info", "tags": "a", "ok": true, "user": null}\n' * 2,
    )
    first = ["http.code=500", "http.took=1.50", "level=warn", "tags=a", "tags=b"]
    assert read(path) == [first, ["level=info", "ok=true", "tags=a"]] * 2
    assert read(path, item="tags") == [["a", "b"], ["a"]] * 2
    assert read(path, columns="level,gone", where="http.code >= 500") == [["level=warn"]] * 2
    assert read(pa.table({"items": [["a", "b"], None, ["c"]]})) == [["a", "b"], ["c"]]


@pytest.mark.parametrize("seed", range(40))
def test_json_values_stay_as_written_however_even_the_lines(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(even_json, "_SAMPLE_LINES", 3)
    kinds = [
        {'"x"': ["k=x"], '" 007 "': ["k=007"], '"2024-03-01"': ["k=2024-03-01"], "null": []},
        {"7": ["k=7"], "-12": ["k=-12"]},
        {"1.50": ["k=1.50"], "12E3": ["k=12E3"], str(2**70): [f"k={2**70}"]},
        {"true": ["k=true"], "false": ["k=false"]},
        {'["a", "b", "a"]': ["k=a", "k=b"], "[]": [], '[null, "c"]': ["k=c"]},
        {'{"in": 1}': ["k.in=1"], '{"in": null}': [], '{"to": [2]}': ["k.to=2"]},
    ]
    rng = random.Random(seed)
    usual, rare = rng.choice(kinds), rng.choice(kinds)
    picks = [rng.choice(list((rare if rng.random() < 0.05 else usual).items())) for _ in range(12)]
    text = "".join(f'{{"n": {n}, "k": {value}}}\r\n' for n, (value, _) in enumerate(picks))
    expected = [[*items, f"n={n}"] for n, (_, items) in enumerate(picks)]
    assert read(write(tmp_path / "log.jsonl", text)) == expected


@pytest.mark.parametrize("line", ["null", '{"a": "x"} {"a": "x"}', '{"a": "x", "t": "soon"}', "{"])
def test_a_bad_line_among_even_json_is_named(tmp_path, line):
    good = '{"a": "x", "t": "2024-03-01"}\n' * 400
    with pytest.raises(InputError, match="line 401"):
        read(write(tmp_path / "log.jsonl", f"{good}{line}\n{good}"), columns="a", time="t")


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("9,2024-03-01,a", "wrong number of cells: 3, not 4"),
        ("9,2024-03-01,a,b,1", "wrong number of cells: 5, not 4"),
        ('9,2024-03-01,"a,1', "quote"),
        ('9,2024-03-01,"a"b,1', "quote"),
        (",2024-03-01,a,1", "Receipt is empty"),
        ("9,soon,a,1", "cannot be read: 'soon'"),
        ("9,2024-02-30,a,1", "cannot be read"),
        ("9,2999-01-01,a,1", "in the future"),
        ("9,2024-03-01,a,many", "needs a number in Quantity: 'many'"),
    ],
)
def test_bad_rows(tmp_path, db, row, cause):
    text = f'Title\n{",".join(HEADER)}\n1,2024-03-01,"x\ny",1\n{row}\n2,2024-03-01,"z",1\n'
    path, options = write(tmp_path / "a.csv", text), TIMED | {"where": "Quantity > 0"}
    with miner.open(db) as store:
        with pytest.raises(InputError, match=f"a.csv, line 5: .*{cause}"):
            store.ingest(path, **options)
        (load,) = store.ingest(path, skip_bad_rows=True, **options)
        assert (load.rows_read, load.dropped.total(), kept(store)) == (3, 1, [["x\ny"], ["z"]])
        assert [(bad["line"], bad["text"]) for bad in store.sql("from bad_rows")] == [(5, row)]


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        (
            as_csv(ROWS),
            ROLES | {"item": "Sku"},
            "no column Sku; its columns are Receipt, Time, Code",
        ),
        (as_csv(ROWS), ROLES | {"where": 'Code = "a"'}, "no column a.*single quotes"),
        (as_csv(ROWS), {"item": "Code"}, "needs --basket"),
        (as_csv(ROWS), {"basket": "Receipt"}, "--item Code"),
        ("Receipt,Code,code\n1,a,b\n", ROLES, "two columns named"),
        (b"PAR1\x15\x00", ROLES, "as Parquet"),
        (b"PK\x03\x04\x00", ROLES, "as a workbook"),
        ('{"a": 1}\n{"a": \n', {}, "line 2: not valid JSON"),
        ('{"a": "\\ud800"}\n', {}, "line 1: not valid JSON"),
    ],
    ids=range(9),
)
def test_refusals_name_the_cause(tmp_path, text, options, words):
    with pytest.raises(InputError, match=words):
        read(write(tmp_path / "a", text), **options)


def test_cells_are_those_of_the_csv_module():
    for seed in range(200):
        rng = random.Random(seed)
        rows = [
            ["".join(rng.choices('ab,"\n\ré', k=rng.randint(0, 3))) for _ in "123"] for _ in "1234"
        ]
        found = cells.split(
            as_csv(rows[1:], rows[0], lineterminator="\r\n").encode(), ",", 3, [0, 2]
        )
        got = [
            [
                bytes(text[ends[r] : ends[r + 1]]).decode()
                for text, ends in zip(found.text, found.ends, strict=True)
            ]
            for r in range(len(found.starts))
        ]
        assert got == [row[::2] for row in rows if any(row)] and not len(found.bad)


def test_a_basket_may_lie_in_many_chunks(tmp_path, monkeypatch):
    monkeypatch.setattr(table_files, "_CHUNK_BYTES", 90)
    rows = [[r, t, f"{code}\n{code}", q] for r, t, code, q in ROWS]
    path = write(tmp_path / "a.csv", as_csv(random.Random(4).sample(rows, len(rows))))
    assert read(path, **TIMED) == list(grouped(rows).values())


def times(values, **options):
    rows = pa.table({"when": values, "item": ["a"] * len(values)})
    (batch,) = batches(rows, columns="item", time="when", **options)
    return [datetime.fromtimestamp(i / 1e6, UTC).replace(tzinfo=None) for i in batch.instants]


@pytest.mark.parametrize(
    "text",
    [
        "2024-03-25 14:05:00", "2024-03-25T14:05Z", "2024-03-25T15:05:00.000000000+01:00",
        "2024/3/25 14:05", "25/03/2024 14:05", "3/25/24 2:05 PM", "25.03.2024, 14:05:00",
        "25-Mar-24 14:05", "March 25th, 2024 at 2:05pm", "Mon, 25 Mar 2024 14:05:00 GMT",
        "25/Mar/2024:07:05:00 -0700", "20240325140500", "1711375500", "1711375500000",
        "45376.586806",
    ],
)  # fmt: skip
def test_spellings_of_a_time(text):
    assert times([text]) == [datetime(2024, 3, 25, 14, 5)]


def test_times_follow_the_zone_and_the_format():
    local = ["2024-03-30 12:00", "2024-03-31 12:00", "2024-03-31 13:00Z"]
    assert [t.hour for t in times(local, timezone="Europe/London")] == [12, 11, 13]
    assert times(["24|02|01"], time_format="%y|%d|%m") == [datetime(2024, 1, 2)]
    assert times(["1/2/2024", "1/3/2024 9:00"], time_format="%m/%d/%Y")[1] == datetime(
        2024, 1, 3, 9
    )
    assert times([date(2024, 1, 2)]) == [datetime(2024, 1, 2)]
    with pytest.raises(InputError, match=r"01/02/2024 could be day first .*--time-format"):
        times(["01/02/2024", "03/03/2024"])
    with pytest.raises(InputError, match=r"row 3: .*'01/14/2024'"):
        times(["13/01/2024", "14/01/2024", "01/14/2024"])
    with pytest.raises(UsageError, match="--time-format"):
        times(["2024"], time_format="%Q")


def test_a_spreadsheets_date_and_time_of_day(tmp_path):
    path = workbook(
        tmp_path / "a.xlsx", A=[["d", "t", "x"], [datetime(2024, 1, 2), time(9, 30), "a"]]
    )
    (batch,) = batches(path, columns="x", time="d,t")
    assert batch.instants.tolist() == [datetime(2024, 1, 2, 9, 30, tzinfo=UTC).timestamp() * 1e6]


@pytest.mark.parametrize(
    ("where", "items"),
    [
        ("n > 9", "bc"), ("N = 10", "b"), ("n between -2 and 9.5", "ad"), ("n in (9, 10)", "ab"),
        ("n > '9'", "bc"), ("n * m > 50", "c"), ("abs(n) < m", "d"), ("n is null", "e"),
        ("coalesce(n, 0) = 0", "e"), ("code = '007'", "a"), ("code not like 'C%'", "abde"),
        ("code like 'C%' or code > 7", "ce"), ("paid", "ac"), ("not paid and n > 0", "b"),
        ("day >= '2024-02-01'", "bc"), ("month(day) = 1", "ade"),
        ("day::date < current_date", "abcde"),
        ("n::int > 9 -- many", "bc"), ("\"unit price\" < 1", "a"),
    ],
)  # fmt: skip
def test_where_reads_each_column_as_it_is_used(tmp_path, where, items):
    text = (
        "item;n;m;code;paid;day;Unit Price\n"
        "a;9;1;007;yes;31/01/2024;0,5\nb;10;2;7;no;01/02/2024;1\n"
        "c;1.200,5;3;C1;1;02/02/2024;1,500\nd;(2);4;1;0;15/01/2024;2\ne;;5;8;;03/01/2024;3\n"
    )
    found = read(write(tmp_path / "a.csv", text), basket="item", item="item", where=where)
    assert found == [[item] for item in items]


def test_where_does_not_guess_a_number(tmp_path):
    path = write(tmp_path / "a.csv", "item;n\na;1,234\n")
    assert read(path, columns="item", where="n > 0") == [["item=a"]]
    with pytest.raises(InputError, match="thousands or decimals: 1,234"):
        read(path, columns="item", where="n > 5")


@pytest.mark.parametrize(
    "where",
    [
        "Quantity >", "true; select 1", "true from read_text('{}')", "count(*) > 0",
        "nonesuch(Code)",
        "Code in (select content from read_text('{}'))", "true) or (true", "true, false",
    ],
)  # fmt: skip
def test_where_is_one_condition_on_a_row(tmp_path, where):
    path = write(tmp_path / "a.csv", as_csv(ROWS))
    with pytest.raises(UsageError, match="--where"):
        read(path, **ROLES, where=where.format(path))


def test_replace_keeps_all_of_a_basket_that_comes_in_two_chunks(db, monkeypatch):
    stream = io.BufferedReader(io.BytesIO(as_csv(ROWS).encode()))

    def in_chunks(inputs, context):
        cursor, form = (
            Cursor(context.new_load(), "-", context),
            recognise(stream.peek(), "-", context),
        )
        while chunk := stream.read(90):
            yield from cursor.deliver(form, chunk)

    with miner.open(db) as store:
        firsts = pd.DataFrame(ROWS, columns=HEADER).groupby("Receipt").head(1)
        store.ingest(firsts.assign(Code=firsts.Code.where(firsts.index % 2 == 0, "z")), **TIMED)
        monkeypatch.setattr(miner.sources, "deliveries", in_chunks)
        store.ingest([], replace=True)
        assert by_id(store) == grouped(ROWS)
