//! CSV, TSV and XLSX as logs.

use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};
use serde_json::{Value, json};

use crate::workdir::{BAD, GOOD, Workdir};

const PRETTY: &str = "{\n \"label\": \"bug\",\n \"priority\": 1\n}";
const ROWS: [[&str; 3]; 4] = [["id", "Model", "Response"], ["007", "é", GOOD], ["008", "é", BAD], ["009", "é", PRETTY]];

fn csv(delimiter: u8) -> String {
    let mut writer = csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::new());
    ROWS.iter().for_each(|row| writer.write_record(row).unwrap());
    String::from_utf8(writer.into_inner().unwrap()).unwrap()
}

fn workbook(sheets: &[(&str, &[[&str; 3]])]) -> Vec<u8> {
    let mut workbook = Workbook::new();
    for (name, rows) in sheets {
        let sheet = workbook.add_worksheet().set_name(*name).unwrap();
        sheet.write(0, 0, "Answers of Monday").unwrap().write_row_matrix(2, 1, rows.iter().copied()).unwrap();
    }
    workbook.save_to_buffer().unwrap()
}

/// The rows are read, and the first is on this line.
#[track_caller]
fn check(name: &str, content: impl AsRef<[u8]>, first_line: u64) {
    let dir = Workdir::new();
    dir.write(name.split('#').next().unwrap(), content);
    let rows = dir.verdicts(&[name, "-c", "label.json"]);
    let seen: Value = rows.iter().map(|row| json!([row["id"], row["model"], row["outcome"]])).collect();
    assert_eq!(seen, json!([["007", "é", "accepted"], ["008", "é", "rejected"], ["009", "é", "accepted"]]));
    assert_eq!([&rows[0]["line"], &rows[1]["line"]], [first_line, first_line + 1]);
}

#[test]
fn a_sheet_as_it_is_saved() {
    let plain = csv(b',');
    check("log.csv", &plain, 2);
    check("log.csv", plain.trim_end(), 2);
    check("log.csv", plain.replace('\n', "\r\n"), 2);
    check("log.csv", plain.replace('\n', "\r"), 2);
    check("log.csv", format!("\u{feff}{}", csv(b';').replace("id", "\"id\"")), 2);
    check("log.csv", format!("sep=|\n{}", csv(b'|')), 3);
    check("log.csv", format!("Answers of Monday,,\nModel,small\n\n{plain},,\n\nid,Model,Response\n"), 5);
    check("log.csv", plain.replace(",é,", " , é, "), 2);
    check("log.csv", plain.replace("Response\n", "Response\n-,,(JSON)\n") + "Total,3,\n", 3);
    check("log.csv.zst", zstd::encode_all(plain.as_bytes(), 1).unwrap(), 2);
    check("log.tsv", format!("id\tmodel\tresponse\n007\té\t{GOOD}\n008\té\t\"Sure\" {BAD}\n009\té\t{GOOD}\n"), 2);
    check(
        "log.txt",
        format!("\u{feff}{}", csv(b'\t')).encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
        2,
    );
    check("log.xlsx", workbook(&[("Notes", &[["a", "b", "c"]]), ("Monday", &ROWS)]), 4);
    check("log.xlsx#tuesday", workbook(&[("Monday", &ROWS[..2]), ("Tuesday", &ROWS)]), 4);
}

#[test]
fn a_sheet_that_would_be_misread_is_refused() {
    let plain = csv(b',');
    for (name, content, cause) in [
        ("log.csv", plain.replace("\"\"", "\\\"").into_bytes(), "line 2 goes on after its closing quote"),
        ("log.csv", format!("{plain}010,é,[1, 2]\n").into(), "line 8 has more cells than the header"),
        ("log.csv", format!("{plain}010,é,\"cut").into(), "line 8 is never closed"),
        ("log.csv", format!("{}1,m,Sorry\n", &plain[18..]).into(), "no header"),
        ("log.csv", b"id,response\n\xe9,1\n".into(), "CSV UTF-8"),
        ("log.csv", b"response,response\n1,2\n".into(), "two columns are named `response`"),
        ("log.tsv", b"id\tresponse\n1\t\"Sure\n2\t{\"a\": 1}\n".into(), "line 2 goes on"),
        ("log.xlsx", workbook(&[("Raw", &ROWS), ("Best", &ROWS[..2])]), "adding `#Raw`"),
    ] {
        let dir = Workdir::new();
        dir.write(name, content);
        let said = dir.trouble(&["audit", name]);
        assert!(said.contains(name) && said.contains(cause), "{said}");
    }
}

#[test]
fn an_empty_cell_is_an_empty_answer_even_alone_on_its_line() {
    let dir = Workdir::new();
    dir.write("one.csv", format!("response\n{GOOD}\n\n{GOOD}\n"));
    dir.write("two.csv", "id,response\n1,1\n\n2,\n,\n3,1\n");
    dir.write("book.xlsx", workbook(&[("Log", &[ROWS[0], ROWS[1], ["2", "é", ""], ROWS[2]])]));
    for log in ["one.csv", "two.csv", "book.xlsx"] {
        let report = dir.report(&["audit", log]);
        assert_eq!([&report["responses"], &report["accepted"]], [3, 2]);
    }
}

#[test]
fn a_workbook_s_numbers_and_dates_read_as_it_shows_them() {
    let (dir, mut workbook) = (Workdir::new(), Workbook::new());
    let sheet = workbook.add_worksheet().write_row(0, 0, ["ID", "time", "Top P", "output"]).unwrap();
    let time = ExcelDateTime::parse_from_str("2026-10-21T09:30:00").unwrap();
    sheet.write_with_format(1, 1, &time, &Format::new().set_num_format("dd/mm/yyyy hh:mm")).unwrap();
    sheet.write(1, 0, 7).unwrap().write(1, 2, 0.1 + 0.2).unwrap().write(1, 3, GOOD).unwrap();
    dir.write("log.xlsx", workbook.save_to_buffer().unwrap());
    let row = dir.verdicts(&["log.xlsx", "--by", "top_p"]).remove(0);
    assert_eq!([&row["id"], &row["time"], &row["top_p"]], ["7", "2026-10-21T09:30:00Z", "0.3"]);
}

#[test]
fn a_sheet_is_a_log_if_it_is_named_matched_or_piped_but_not_in_a_folder() {
    let dir = Workdir::new();
    dir.write("logs/day.csv", csv(b','));
    assert!(dir.trouble(&["audit", "logs"]).contains("logs/day.csv is read only if it is named"));
    dir.stdout(&[
        "audit",
        "logs/*.csv",
        "-o",
        "logs/report.csv",
        "-o",
        "logs/report.xlsx",
        "--verdicts",
        "logs/rows.csv",
    ]);
    assert_eq!(dir.report(&["audit", "logs/*"])["records"]["read"], 3);
    assert!(dir.pipe(&["audit", "-"], csv(b';').as_bytes()).stdout.starts_with("3 of 3 "));
}
