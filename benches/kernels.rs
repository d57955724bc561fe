//! The inner loops on their own: `cargo bench`. `race.py` times the whole command.

use std::hint::black_box;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use serde_json::json;
use tamis::json::{self, Arena};

const ORDER: &str = r#"{"currency": "EUR", "order_date": "2026-10-02", "delivery_date": "2026-10-04", "lines": [
  {"item": "27\" monitor", "quantity": 2, "price_cents": 18900}, {"item": "Bürostuhl", "quantity": 1, "price_cents": 9950}
], "total_cents": 47750, "note": null}"#;

fn kernels(criterion: &mut Criterion) {
    let answers = [
        ("order", ORDER.to_owned()),
        ("prose", json!({"text": "Please call the \"front desk\" when the order arrives.\n".repeat(40)}).to_string()),
        ("escapes", format!(r#"{{"text": "{}"}}"#, r"livr\u00e9e \u8ba2\u5355 \ud83d\ude42 ".repeat(40))),
        ("floats", json!((1..100).map(|n| 1.0 / f64::from(n)).collect::<Vec<_>>()).to_string()),
    ];
    let mut arena = Arena::new();
    for (name, answer) in answers {
        let record = json!({"id": "req_1", "response": answer}).to_string();
        let mut group = criterion.benchmark_group(name);
        group.throughput(Throughput::Bytes(answer.len() as u64));
        group.bench_function("parse the answer", |bencher| {
            bencher.iter(|| {
                arena.reset();
                json::parse(black_box(&answer), &arena).unwrap().len()
            });
        });
        group.bench_function("take it from its record", |bencher| {
            bencher.iter(|| {
                arena.reset();
                let record = json::parse_lenient(black_box(&record), &arena).unwrap();
                record.get("response").and_then(|response| response.str_in(&arena)).unwrap().len()
            });
        });
    }
}

criterion_group!(benches, kernels);
criterion_main!(benches);
