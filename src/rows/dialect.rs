//! CSV as spreadsheets open it, for rows and reports alike.

use std::str::FromStr;

/// Without it, Excel reads a file in the local code page.
pub const BOM: &str = "\u{feff}";

/// What separates cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Delimiter(u8);

impl Default for Delimiter {
    fn default() -> Self {
        Delimiter(b',')
    }
}

impl FromStr for Delimiter {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "," | ";" | "|" | "\t" => Ok(Delimiter(text.as_bytes()[0])),
            "tab" | "\\t" => Ok(Delimiter(b'\t')),
            _ => Err("use ',', ';', '|' or 'tab'"),
        }
    }
}

/// Lines of cells, in memory.
pub struct Csv {
    delimiter: Delimiter,
    writer: csv::Writer<Vec<u8>>,
}

const IN_MEMORY: &str = "lines of any length can be written to memory";

impl Csv {
    pub fn new(delimiter: Delimiter) -> Self {
        Csv::with_capacity(delimiter, 0)
    }

    fn with_capacity(delimiter: Delimiter, bytes: usize) -> Self {
        let writer =
            csv::WriterBuilder::new().delimiter(delimiter.0).flexible(true).from_writer(Vec::with_capacity(bytes));
        Csv { delimiter, writer }
    }

    /// Text that a spreadsheet would run as a formula gets an apostrophe before it.
    pub fn text(&mut self, text: &str) {
        if is_formula(text) { self.cell(&format!("'{text}")) } else { self.cell(text) }
    }

    pub fn count(&mut self, count: Option<u64>) {
        let mut digits = itoa::Buffer::new();
        self.cell(count.map_or("", |count| digits.format(count)));
    }

    pub fn decimal(&mut self, number: Option<f64>) {
        self.number(&number.map(|number| number.to_string()).unwrap_or_default());
    }

    /// Where cells are split by semicolons, the decimal mark is a comma.
    pub fn number(&mut self, digits: &str) {
        match self.delimiter.0 {
            // Such as `-Infinity`.
            _ if is_formula(digits) => self.text(digits),
            b';' => self.cell(&digits.replace('.', ",")),
            _ => self.cell(digits),
        }
    }

    fn cell(&mut self, text: &str) {
        self.writer.write_field(text).expect(IN_MEMORY);
    }

    pub fn end_line(&mut self) {
        self.writer.write_record(None::<&[u8]>).expect(IN_MEMORY);
    }

    /// The lines so far, which leaves none.
    pub fn take(&mut self) -> Vec<u8> {
        // The next lines will be much like these.
        let next = Csv::with_capacity(self.delimiter, self.writer.get_ref().len() * 9 / 8);
        std::mem::replace(self, next).writer.into_inner().expect(IN_MEMORY)
    }
}

fn is_formula(text: &str) -> bool {
    if text.as_bytes().first().is_none_or(|first| first.is_ascii_alphanumeric() || *first == b'{') {
        return false;
    }
    let is_negative_number = || {
        let digits = text.strip_prefix('-');
        digits.is_some_and(|digits| digits.starts_with(|c: char| c.is_ascii_digit()) && digits.parse::<f64>().is_ok())
    };
    text.starts_with(['\t', '\r'])
        || text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) && !is_negative_number()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line(delimiter: &str, fill: impl FnOnce(&mut Csv)) -> String {
        let mut csv = Csv::new(delimiter.parse().unwrap());
        fill(&mut csv);
        csv.end_line();
        String::from_utf8(csv.take()).unwrap()
    }

    #[test]
    fn formulas_are_guarded_and_numbers_are_not() {
        let texts = ["=1+1", " @x", "-x", "-1+2", "-inf", "-1.5", "a,=b", "=\"a\"", ""];
        let line = line(",", |csv| texts.into_iter().for_each(|text| csv.text(text)));
        assert_eq!(line, "'=1+1,' @x,'-x,'-1+2,'-inf,-1.5,\"a,=b\",\"'=\"\"a\"\"\",\n");
    }

    #[test]
    fn semicolons_bring_decimal_commas() {
        let fill = |csv: &mut Csv| {
            csv.decimal(Some(-0.25));
            csv.text("1.5");
        };
        assert_eq!(line(";", fill), "-0,25;1.5\n");
        assert_eq!(line("tab", fill), "-0.25\t1.5\n");
    }
}
