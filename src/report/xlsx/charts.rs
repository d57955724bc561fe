//! Native charts. Their figures have a sheet of their own, so that sorting a table leaves them right.

use jiff::Timestamp;
use rust_xlsxwriter::{
    Chart, ChartDataLabel, ChartFont, ChartFormat, ChartLine, ChartMarker, ChartMarkerType, ChartSolidFill, ChartType,
    Format, Worksheet, XlsxError,
};

use super::{GOOD, INK, MUTED, RULE, sheet};
use crate::analysis::{FailureName, Rate, Report, Timeline};
use crate::check::Layer;
use crate::report::scale::Scale;
use crate::report::tables::{Cell, shown};
use crate::rows::xlsx::serial;

pub const WIDTH: u32 = 560;
pub const HEIGHT: u32 = 320;

const SHEET: &str = "Chart data";
const BARS: usize = 10;

/// The charts that `report` has figures for, and the sheet that holds those figures.
pub fn draw(report: &Report) -> Result<(Vec<Chart>, Worksheet), XlsxError> {
    let mut charts = Charts { sheet: Worksheet::new(), drawn: Vec::new() };
    charts.sheet.set_name(SHEET)?;

    let passed =
        report.totals.layers.iter().map(|row| (format!("passed {}", row.layer.name()), row.checked - row.failed));
    let funnel = [("responses".to_owned(), report.totals.responses)].into_iter().chain(passed);
    let funnel = funnel.filter(|_| report.comparisons.is_empty()).map(|(name, count)| (name, count as f64, GOOD));
    charts.bars("Responses that pass each check", sheet::COUNT, funnel.collect())?;

    let failures = report.failures.iter().take(BARS).map(|row| {
        let name = FailureName { field: row.name.field.trim_start_matches("$.").into(), ..row.name.clone() };
        (name.to_string().replace('`', ""), row.counts.responses as f64, color(name.layer))
    });
    let title =
        if report.comparisons.is_empty() { "Top failures, in responses" } else { "Top failures of all versions" };
    charts.bars(title, sheet::COUNT, failures.collect())?;

    let routes = report.routes.iter().filter(|_| report.comparisons.is_empty());
    charts.acceptance("route", routes.map(|route| (route.name.clone(), route.totals.acceptance)))?;
    let groups = report.groups_beside_routes().iter().map(|group| (group.name(), group.totals.acceptance));
    charts.acceptance(&report.by.join(", "), groups)?;

    if let Some(time) = &report.time {
        charts.trend(time)?;
    }
    Ok((charts.drawn, charts.sheet))
}

fn color(layer: Layer) -> u32 {
    match layer {
        Layer::Syntax => 0xe0566f,
        Layer::Schema => 0xe39a2d,
        Layer::Rules => 0x7c68dc,
        Layer::Facts => 0x3b8bd9,
    }
}

struct Charts {
    sheet: Worksheet,
    drawn: Vec<Chart>,
}

type Range = (&'static str, u32, u16, u32, u16);

impl Charts {
    fn acceptance(&mut self, by: &str, all: impl Iterator<Item = (String, Option<Rate>)>) -> Result<(), XlsxError> {
        let mut bars: Vec<_> = all.filter_map(|(name, acceptance)| Some((name, acceptance?.rate, GOOD))).collect();
        let mut title = format!("Acceptance by {}", shown(by, 40));
        if bars.len() > BARS {
            title += &format!(": the lowest {BARS} of {}", bars.len());
            bars.sort_by(|a, b| a.1.total_cmp(&b.1));
            bars.truncate(BARS);
        }
        self.bars(&title, sheet::percent(bars.iter().map(|bar| bar.1)), bars)
    }

    /// Takes the label, the length and the colour of each bar.
    fn bars(&mut self, title: &str, style: &str, bars: Vec<(String, f64, u32)>) -> Result<(), XlsxError> {
        if bars.is_empty() {
            return Ok(());
        }
        let points = bars.iter().map(|(label, value, _)| (Cell::name(shown(label, 60)), Some(*value)));
        let (labels, values) = self.figures(title, ["@", style], points)?;
        let mut chart = frame(ChartType::Bar, title);
        (chart.add_series().set_name(title).set_categories(labels).set_values(values).set_gap(55))
            .set_point_colors(&bars.iter().map(|bar| bar.2).collect::<Vec<_>>())
            .set_data_label(ChartDataLabel::new().show_value().set_num_format(style).set_font(&font(INK)));
        chart.y_axis().set_reverse();
        chart.x_axis().set_min(0).set_major_gridlines(false).set_hidden(true);
        self.drawn.push(chart);
        Ok(())
    }

    fn trend(&mut self, time: &Timeline) -> Result<(), XlsxError> {
        let steps = time.condensed(168);
        let days = |step: Option<&(Timestamp, _)>| serial(step?.0);
        let (Some(first), Some(last)) = (days(steps.first()), days(steps.last())) else { return Ok(()) };
        if steps.len() < 2 {
            return Ok(());
        }
        let title = "Acceptance over time (UTC)";
        let points = steps.iter().map(|(start, rate)| (Cell::Time(*start), rate.map(|rate| rate.rate)));
        let (times, values) = self.figures(title, [sheet::TIME, "0.0%"], points)?;

        // A scatter chart, since only its axis of time has hours and keeps its labels apart.
        let mut chart = frame(ChartType::ScatterStraightWithMarkers, title);
        let mut dot = ChartMarker::new();
        dot.set_type(ChartMarkerType::Circle).set_size(3);
        dot.set_format(ChartFormat::new().set_solid_fill(ChartSolidFill::new().set_color(GOOD)).set_no_border());
        (chart.add_series().set_name(title).set_categories(times).set_values(values))
            .set_format(ChartLine::new().set_color(GOOD).set_width(2))
            .set_marker(&dot);
        // Labels fall on whole days or hours.
        let (grain, style) = match last - first {
            ..3.0 => (1.0 / 24.0, "d mmm hh:mm"),
            ..200.0 => (1.0, "d mmm"),
            _ => (1.0, "yyyy-mm-dd"),
        };
        let unit = ((last - first) / grain / if grain < 1.0 { 4.0 } else { 7.0 }).ceil() * grain;
        let first = if grain < 1.0 { first } else { first.floor() };
        chart.x_axis().set_min(first).set_max(last).set_major_unit(unit).set_num_format(style);
        let scale = Scale::holding(steps.iter().filter_map(|step| step.1).flat_map(|rate| [rate.low, rate.high]));
        (chart.y_axis().set_min(scale.low).set_max(scale.high).set_major_unit(scale.step))
            .set_num_format(["0%", "0.0%", "0.00%"][scale.decimals()])
            .set_major_gridlines_line(ChartLine::new().set_color(RULE));
        self.drawn.push(chart);
        Ok(())
    }

    /// Writes a chart's labels and values, each in its style, and gives where they are.
    fn figures<'a>(
        &mut self,
        title: &str,
        styles: [&str; 2],
        points: impl Iterator<Item = (Cell<'a>, Option<f64>)>,
    ) -> Result<(Range, Range), XlsxError> {
        let column = self.drawn.len() as u16 * 3;
        self.sheet.set_column_width(column, 44)?.set_column_width(column + 1, 12)?;
        self.sheet.write_string_with_format(0, column, title, &Format::new().set_bold())?;
        let formats = styles.map(|style| Format::new().set_num_format(style));
        let mut last = 0;
        for (label, value) in points {
            last += 1;
            sheet::write_cell(&mut self.sheet, last, column, &label, &formats[0])?;
            if let Some(value) = value {
                self.sheet.write_number_with_format(last, column + 1, value, &formats[1])?;
            }
        }
        Ok(((SHEET, 1, column, last, column), (SHEET, 1, column + 1, last, column + 1)))
    }
}

fn frame(kind: ChartType, title: &str) -> Chart {
    let mut chart = Chart::new(kind);
    chart.set_width(WIDTH).set_height(HEIGHT).set_alt_text(title);
    chart.title().set_name(title).set_font(font(INK).set_size(12).set_bold());
    chart.legend().set_hidden();
    chart.chart_area().set_format(ChartLine::new().set_color(RULE));
    chart.x_axis().set_font(&font(MUTED)).set_format(ChartLine::new().set_color(RULE));
    chart.y_axis().set_font(&font(MUTED)).set_format(ChartLine::new().set_color(RULE));
    chart
}

fn font(color: u32) -> ChartFont {
    ChartFont::new().set_size(9).set_color(color).clone()
}
