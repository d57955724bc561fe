use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, Float64Array, Int64Array, ListArray, RecordBatch, StringArray};
use arrow::datatypes::Int32Type;

use super::{LookupTable, Setting};
use crate::check::rules::TableBuilder;

fn load(content: impl AsRef<[u8]>) -> Result<LookupTable, String> {
    let file = tempfile::Builder::new().suffix(".csv").tempfile().unwrap();
    std::fs::write(&file, content).unwrap();
    let mut table = TableBuilder::new("item");
    let read = crate::input::read_table(file.path(), "item", |line, row| table.push(line, row));
    read.and_then(|()| table.finish()).map_err(|error| error.root_cause().to_string())
}

fn catalog(content: impl AsRef<[u8]>) -> Setting {
    Setting { tables: vec![("catalog".into(), Arc::new(load(content).unwrap()))], ..Setting::default() }
}

#[test]
fn a_cell_counts_as_a_number_where_it_meets_one() {
    catalog("item,price,floor,note\npen,3.50,10,\n007,1,9,x\n42,2,1,y\n").check(
        r#"{"item": "pen", "price": 3.5}"#,
        "item in catalog && !('Pen' in catalog) && price == catalog[item].price && catalog.pen.price == '3.50'
         catalog[item].price * 2 == 7 && number(catalog[item].price) < number(catalog[item].floor)
         42.0 in catalog && catalog[7].note == 'x' && !('7' in catalog) && !(null in catalog) && size(catalog) == 3
         catalog.map(k, catalog[k].price).sum() == 6.5 && catalog.exists(k, row, row.note == 'y')
         catalog[item].floor == price => fails: 10 != 3.5
         catalog[item].note != price => undecided: `catalog[item].note != price` meets text that is not a number
         catalog['ink'].price > 0 => undecided: `catalog['ink']` is absent
         catalog[item].prize > 0 => refused: the table has no column `prize` [prize] did you mean `price`?
         catalog.pen.price < catalog.pen.floor => refused: cannot order a CSV cell and a CSV cell [catalog.pen.price < catalog.pen.floor] say what the cells hold: `number(x)`, `date(x)` or `string(x)`",
    );
}

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    let plain = "item,price\nstylo à bille,1234.5\nink,-0.25\n";
    let utf16: Vec<u8> =
        format!("\u{feff}{}", plain.replace(',', "\t")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        plain,
        "\u{feff}item,price\r\nstylo à bille,1234.5\r\nink,-0.25",
        "item,price\rstylo à bille,1234.5\rink,-0.25\r",
        "item;price\nstylo à bille;1234,5\nink;-0,25\n",
        "item;price\nstylo à bille;1\u{202f}234,50 €\nink;−0,25 €\n",
        "item;price\nstylo à bille;1.234,500\nink;-0,250\n",
        "ITEM,Price,Note\nstylo à bille,1234.5\nink,-0.25,short rows first\n",
        "sep=|\nitem|price\nstylo à bille|1234.5\nink|-0.25\n",
        "Prices; 2026,,\n\n item , price ,\n,,\n stylo à bille ,\"$1,234.50\",\n\nink,($0.25),\n,,\n",
    ];
    for content in texts.map(str::as_bytes).into_iter().chain([&utf16[..]]) {
        catalog(content).check(
            "{}",
            "size(catalog) == 2 && catalog['stylo à bille'].price == 1234.5 && catalog.ink.price == -0.25",
        );
    }
    let fingerprint = |content: &str| load(content).unwrap().fingerprint();
    assert_eq!(fingerprint(texts[0]), fingerprint(texts[1]));
    assert_ne!(fingerprint(plain), fingerprint(&plain.replace("0.25", "0.26")));
}

#[test]
fn a_separator_is_never_guessed() {
    catalog("item,a,b\nx,\"1,200\",0.5\n").check("{}", "catalog.x.a == 1200");
    catalog("item;a;b\nx;1.200;0,5\n").check("{}", "catalog.x.a == 1200");
    let beside_a_version = catalog("item;kilos;version\nx;1,250;2.1\n");
    assert!(beside_a_version.outcome("catalog.x.kilos < 2", "{}").starts_with("refused: the separator in `1,250`"));
    catalog("item;a;b\nx;1.234;1,234\n").check(
        "{}",
        "catalog.x.b == 1.234 && catalog.x.a == '1.234'
         catalog.x.a > n => refused: the separator in `1.234`, on line 2 of the table, may mark either decimals or thousands [catalog.x.a] save the table without thousands separators, and with the decimal mark that goes with its delimiter",
    );
}

#[test]
fn the_order_of_day_and_month_is_never_guessed() {
    let schema = serde_json::json!({"properties": {"day": {"type": "string", "format": "date"}}});
    let setting = Setting { schema, ..catalog("item,iso,local\nx,2026-02-01,01/02/2026\ny,never,\n") };
    setting
        .check(r#"{"day": "2026-03-01"}"#, "day > catalog.x.iso && date(catalog.x.iso) < day && catalog.x.local != ''");
    for source in
        ["day > catalog.x.local", "date(catalog.x.local) < day", "date(day) - catalog.x.local > duration('1h')"]
    {
        let outcome = setting.outcome(source, "{}");
        assert!(outcome.starts_with("refused: `01/02/2026`, on line 2 of the table, is not a date"), "{outcome}");
    }
}

#[test]
fn differences_that_a_spreadsheet_hides_do_not_count() {
    catalog("item,name,a,b\ne\u{301}\u{a0}1,a\u{300},１２．５,3-\n").check(
        r#"{"typed": "é 1", "copied": "e\u0301\u00a01"}"#,
        r"copied in catalog && catalog[typed].name == 'à' && catalog[typed].name == 'a\u0300' && !('e 1' in catalog)
          catalog[typed].a == 12.5 && catalog[typed].b == -3",
    );
}

#[test]
fn a_faulty_table_is_refused_with_the_place() {
    let cases = [
        ("item,p\r\na,1\r\n\r\nb,2\r\n\r\na,1\r\n", "the key `a` is on line 2 and again on line 6: keep one"),
        ("item,p\na,1\n,2\n", "line 3 has no `item`: fill it in or remove the row"),
        ("item,p\na,1,5\n", "line 2 has more cells than the header: put quotes around a cell that holds ','"),
        ("item,p\na,\"1\nb,2\n", "a quote that opens on line 2 is never closed"),
        ("item,p,p\na,1,2\n", "two columns are named `p`: rename one"),
        ("items;p\na;1\n", "it has no column `item` to use as the key: did you mean `items`?"),
        ("item,p\n", "it has no rows"),
        ("", "it has no rows"),
    ];
    for (content, error) in cases {
        assert_eq!(load(content).err().as_deref(), Some(error));
    }
}

#[test]
fn parquet_keeps_its_types() {
    let parquet = |keys: ArrayRef| {
        let sizes = ListArray::from_iter_primitive::<Int32Type, _, _>([Some([Some(1), Some(2)]), None]);
        let columns: [(_, ArrayRef); 5] = [
            ("item", keys),
            ("price", Arc::new(Float64Array::from(vec![Some(19.99), None]))),
            ("name", Arc::new(StringArray::from(vec!["a \"b\"", "5"]))),
            ("sold", Arc::new(BooleanArray::from(vec![true, false]))),
            ("sizes", Arc::new(sizes)),
        ];
        let batch = RecordBatch::try_from_iter(columns).unwrap();
        let mut writer = parquet::arrow::ArrowWriter::try_new(Vec::new(), batch.schema(), None).unwrap();
        writer.write(&batch).unwrap();
        writer.into_inner().unwrap()
    };
    catalog(parquet(Arc::new(Int64Array::from(vec![1, 2])))).check(
        "{}",
        r#"catalog[1].price * 3 == 59.97 && catalog[2].price == null && catalog[1].name == 'a "b"' && catalog[2].name == '5'
           catalog[1].sold && 2 in catalog[1].sizes && catalog.all(k, k < 3)"#,
    );
    catalog(parquet(Arc::new(StringArray::from(vec!["x", "y"])))).check("{}", "catalog.x.sold && !('z' in catalog)");
    let repeated = load(parquet(Arc::new(StringArray::from(vec!["x", "x"]))));
    assert_eq!(repeated.err().unwrap(), "the key `x` is on row 1 and again on row 2: keep one");
}
