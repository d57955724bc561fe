//! Asks a model until its answer meets the contract, a bounded number of times.
//!
//! Run it with `cargo run --example retry_loop`. A script stands in for the model: put your own
//! client in its place.

use std::error::Error;

use tamis::Contract;

const MAX_ATTEMPTS: usize = 3;

enum Turn {
    User(String),
    Assistant(String),
}

/// The JSON of the first answer that `contract` accepts.
fn ask(
    contract: &Contract,
    prompt: &str,
    mut model: impl FnMut(&[Turn]) -> Result<String, Box<dyn Error>>,
) -> Result<String, Box<dyn Error>> {
    let mut conversation = vec![Turn::User(prompt.into())];
    for _ in 0..MAX_ATTEMPTS {
        let answer = model(&conversation)?;
        let verdict = contract.judge(&answer);
        if let Some(json) = verdict.json_span() {
            return Ok(answer[json].into());
        }
        conversation.push(Turn::Assistant(answer));
        conversation.extend(verdict.feedback().map(|feedback| Turn::User(feedback.into())));
    }
    Err(format!("no acceptable answer in {MAX_ATTEMPTS} attempts").into())
}

fn main() -> Result<(), Box<dyn Error>> {
    let contract = Contract::load(concat!(env!("CARGO_MANIFEST_DIR"), "/sample-data/order.toml"))?;

    let order = r#"{"currency": "EUR", "order_date": "2026-10-02", "delivery_date": "2026-10-04",
 "lines": [{"item": "stapler", "quantity": 4, "price_cents": 1000}], "total_cents": 4000, "note": null}"#;
    let mut script = [format!("```json\n{order}\n```"), order.replace("4000", "400"), order.into()].into_iter();
    let model = |conversation: &[Turn]| {
        for turn in conversation.iter().skip(conversation.len().saturating_sub(2)) {
            match turn {
                Turn::User(text) => println!("user: {text}\n"),
                Turn::Assistant(text) => println!("assistant: {text}\n"),
            }
        }
        script.next().ok_or_else(|| "the script has run out".into())
    };

    let json =
        ask(&contract, "Extract the order as JSON: 4 staplers at 10 euros each, on 2 October for the 4th.", model)?;
    println!("accepted: {json}");
    Ok(())
}
