//! `s3://` inputs, against a server on loopback.

use std::io::{self, Write};
use std::pin::Pin;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll};

use arrow::array::{ArrayRef, RecordBatch, StringArray};
use bytes::Bytes;
use hyper::body::{Frame, Incoming};
use hyper::server::conn::http1;
use hyper::{Method, Request, Response};
use parquet::file::properties::WriterProperties;
use s3s::auth::SimpleAuth;
use s3s::dto::PutObjectInput;
use s3s::service::{S3Service, S3ServiceBuilder};
use s3s::{Body, S3, S3Request};
use serde_json::{Value, json};

use crate::workdir::{BAD, GOOD, Run, Workdir, jsonl};

const KEY: &str = "dummy-key";
const SECRET: &str = "dummy-secret";

/// What the server does with a request for an object's bytes.
enum Fate {
    Serve,
    Refuse(u16, &'static str),
    HangUp,
    HangUpMidBody,
}

/// Given how many such requests came before.
type Script = Box<dyn FnMut(usize) -> Fate + Send>;

struct Store {
    service: S3Service,
    script: Mutex<Script>,
    requests: AtomicUsize,
    bytes_sent: AtomicU64,
}

impl Store {
    async fn answer(self: Arc<Self>, request: Request<Incoming>) -> io::Result<Response<Body>> {
        let wants_bytes = request.method() == Method::GET && request.uri().query().is_none();
        let fate = match wants_bytes {
            true => self.script.lock().unwrap()(self.requests.fetch_add(1, Ordering::SeqCst)),
            false => Fate::Serve,
        };
        let is_listing = request.uri().query().is_some();
        let mut response = self.service.call(request.map(Body::from)).await.unwrap();
        // As some stores do, it ends the last page of a listing with an empty token.
        if is_listing {
            let page = String::from_utf8(response.body().bytes().unwrap().into()).unwrap();
            if !page.contains("<NextContinuationToken>") {
                let end = "</ListBucketResult>";
                *response.body_mut() = page.replace(end, &format!("<NextContinuationToken/>{end}")).into();
            }
        }
        let length =
            response.headers().get("content-length").map_or(0, |length| length.to_str().unwrap().parse().unwrap());
        self.bytes_sent.fetch_add(if wants_bytes { length } else { 0 }, Ordering::SeqCst);
        match fate {
            Fate::Serve => Ok(response),
            Fate::Refuse(status, body) => Ok(Response::builder().status(status).body(body.to_owned().into()).unwrap()),
            Fate::HangUp => Err(io::Error::other("hung up")),
            Fate::HangUpMidBody => Ok(response.map(|body| Body::http_body(Torn(body, 0)))),
        }
    }
}

/// Gives one frame, waits for it to be sent, and fails.
struct Torn(Body, u8);

impl hyper::body::Body for Torn {
    type Data = Bytes;
    type Error = s3s::StdError;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Self::Error>>> {
        let polled = match self.1 {
            0 => Poll::Ready(std::task::ready!(Pin::new(&mut self.0).poll_frame(context))),
            1 => Poll::Pending,
            _ => Poll::Ready(Some(Err("hung up".into()))),
        };
        self.1 += 1;
        context.waker().wake_by_ref();
        polled
    }
}

/// A scratch folder whose subfolders are served as buckets.
struct Server {
    dir: Workdir,
    store: Arc<Store>,
    endpoint: String,
    runtime: tokio::runtime::Runtime,
}

impl Server {
    fn new() -> Self {
        let dir = Workdir::new();
        let mut service = S3ServiceBuilder::new(s3s_fs::FileSystem::new(dir.path("")).unwrap());
        service.set_auth(SimpleAuth::from_single(KEY, SECRET));
        let script = Mutex::new(Box::new(|_| Fate::Serve) as Script);
        let store = Arc::new(Store { service: service.build(), script, requests: 0.into(), bytes_sent: 0.into() });

        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let (endpoint, served) = (format!("http://{}", listener.local_addr().unwrap()), Arc::clone(&store));
        runtime.spawn(async move {
            while let Ok((socket, _)) = listener.accept().await {
                socket.set_nodelay(true).unwrap();
                let store = Arc::clone(&served);
                let service = hyper::service::service_fn(move |request| Arc::clone(&store).answer(request));
                tokio::spawn(http1::Builder::new().serve_connection(hyper_util::rt::TokioIo::new(socket), service));
            }
        });
        Server { dir, store, endpoint, runtime }
    }

    /// Stores an object in `logs` with its ETag, which the server would otherwise work out for every range.
    fn put(&self, key: &str, content: impl Into<Vec<u8>>) {
        let body = Some(Body::from(content.into()).into());
        let request = S3Request {
            input: PutObjectInput { bucket: "logs".into(), key: key.into(), body, ..PutObjectInput::default() },
            method: Method::PUT,
            uri: Default::default(),
            headers: Default::default(),
            extensions: Default::default(),
            credentials: None,
            region: None,
            service: None,
            trailing_headers: None,
        };
        self.runtime.block_on(s3s_fs::FileSystem::new(self.dir.path("")).unwrap().put_object(request)).unwrap();
    }

    fn script(&self, script: impl FnMut(usize) -> Fate + Send + 'static) {
        self.store.requests.store(0, Ordering::SeqCst);
        *self.store.script.lock().unwrap() = Box::new(script);
    }

    fn audit_as(&self, secret: &str, args: &[&str]) -> Run {
        let mut command = self.dir.command(&[&["audit", "-c", "label.json", "--format", "json"], args].concat());
        command.env_clear().env("AWS_ENDPOINT_URL", &self.endpoint).env("AWS_EC2_METADATA_DISABLED", "true");
        let output = command.env("AWS_ACCESS_KEY_ID", KEY).env("AWS_SECRET_ACCESS_KEY", secret).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        let run =
            Run { status: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) };
        assert!(
            ![KEY, secret].iter().any(|secret| run.stdout.contains(secret) || run.stderr.contains(secret)),
            "{run:?}"
        );
        run
    }

    /// The report, with the names that the same files have on disk.
    #[track_caller]
    fn report(&self, args: &[&str]) -> Value {
        let run = self.audit_as(SECRET, args);
        assert_eq!(run.status, 0, "{}", run.stderr);
        serde_json::from_str(&run.stdout.replace("s3://", "")).unwrap()
    }

    #[track_caller]
    fn trouble(&self, args: &[&str]) -> String {
        let run = self.audit_as(SECRET, args);
        assert_eq!(run.status, 2, "{run:?}");
        assert!(!run.stdout.contains("\"complete\": true"));
        run.stderr
    }
}

fn log(records: usize, prompt_bytes: usize) -> String {
    // Each log is another, since copies are refused.
    static LOGS: AtomicUsize = AtomicUsize::new(0);
    let prompt = LOGS.fetch_add(1, Ordering::SeqCst).to_string() + &"p".repeat(prompt_bytes);
    jsonl((0..records).map(|id| json!({"id": id, "prompt": prompt, "response": if id % 7 == 3 { BAD } else { GOOD }})))
}

/// Four row groups, in which the prompts take nine tenths of the room.
fn parquet() -> Vec<u8> {
    let column =
        |text: &dyn Fn(usize) -> String| Arc::new(StringArray::from_iter_values((0..4000).map(text))) as ArrayRef;
    let response = column(&|row| if row % 7 == 3 { BAD } else { GOOD }.into());
    let batch =
        RecordBatch::try_from_iter([("prompt", column(&|row| format!("{row:0500}"))), ("response", response)]).unwrap();
    let properties = WriterProperties::builder().set_dictionary_enabled(false).set_max_row_group_row_count(Some(1000));
    let mut writer =
        parquet::arrow::ArrowWriter::try_new(Vec::new(), batch.schema(), Some(properties.build())).unwrap();
    writer.write(&batch).unwrap();
    writer.into_inner().unwrap()
}

#[test]
fn a_bucket_reads_as_the_same_files_do_on_disk() {
    let server = Server::new();
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::none());
    gzip.write_all(log(450, 10_000).as_bytes()).unwrap();
    server.dir.write("logs/day/v=1/_SUCCESS", "done");
    server.put("day/v=1/long.jsonl", log(900, 10_000));
    server.put("day/v=2/é +1.jsonl.gz", gzip.finish().unwrap());
    server.put("day/v=2/rows.parquet", parquet());
    server.dir.write("logs/day/notes.md", "no log");
    server.dir.write("logs/day2/other.jsonl", log(5, 0));
    let whole = server.report(&["s3://logs/day", "s3://logs/day/v=2/", "--by", "v"]);
    assert_eq!(whole["responses"], 5350);
    assert_eq!(whole, server.report(&["logs/day", "--by", "v"]));

    for shard in ["1", "2", "3"] {
        server.report(&[
            "s3://logs/day",
            "--by",
            "v",
            "--shard",
            &format!("{shard}/3"),
            "-o",
            &format!("{shard}.json"),
        ]);
    }
    let merged = server.dir.stdout(&["merge", "1.json", "2.json", "3.json", "--format", "json"]);
    assert_eq!(serde_json::from_str::<Value>(&merged.replace("s3://", "")).unwrap(), whole);
}

#[test]
fn a_location_is_a_folder_a_key_a_glob_or_a_prefix() {
    let server = Server::new();
    for (key, records) in [("a/1.jsonl", 1), ("a/1.jsonl.old", 2), ("ab/2.jsonl", 4), ("b/c/3.jsonl", 8)] {
        server.dir.write(&format!("logs/{key}"), log(records, 0));
    }
    for (location, responses) in [("", 15), ("/a", 3), ("/a/1.jsonl", 1), ("/a/1", 3), ("/*/*.jsonl", 5), ("/?", 11)] {
        assert_eq!(server.report(&[&format!("s3://logs{location}")])["responses"], responses, "{location}");
    }
    assert!(server.trouble(&["s3://logs/z"]).contains("s3://logs/z: no log found there"));
    assert!(server.trouble(&["s3://none/a"]).contains("there is no such bucket"));
}

#[test]
fn a_delta_table_is_refused_from_above_and_from_inside() {
    let server = Server::new();
    server.dir.write("logs/t/_delta_log/0.json", "{}");
    server.dir.write("logs/t/day=1/part-0.json", log(1, 0));
    server.dir.write("logs/t2/part-0.json", log(1, 0));
    for location in ["", "t", "t/", "t/day=1/", "t/*/part-*"] {
        assert!(server.trouble(&[&format!("s3://logs/{location}")]).contains("s3://logs/t is a Delta Lake table"));
    }
    assert_eq!(server.report(&["s3://logs/t2", "s3://logs/t/day=1/part-0.json"])["responses"], 2);
}

#[test]
fn a_listing_of_several_pages_is_read_whole() {
    let server = Server::new();
    (0..1100).for_each(|part| server.dir.write(&format!("logs/{part}.jsonl"), log(1, 0)));
    assert_eq!(server.report(&["s3://logs/"])["responses"], 1100);
    assert_eq!(server.store.requests.load(Ordering::SeqCst), 1100);
}

#[test]
fn only_the_needed_parquet_columns_are_fetched() {
    let (server, file) = (Server::new(), parquet());
    server.dir.write("logs/rows.parquet", &file);
    assert_eq!(server.report(&["s3://logs/rows.parquet"])["responses"], 4000);
    assert!(server.store.bytes_sent.load(Ordering::SeqCst) < file.len() as u64 / 5);
}

#[test]
fn a_busy_store_and_a_dropped_connection_lose_nothing() {
    let server = Server::new();
    server.dir.write("logs/day.jsonl", log(100, 1000));
    server.script(|earlier| match earlier {
        0 => Fate::Refuse(503, "<Error><Code>SlowDown</Code></Error>"),
        1 => Fate::HangUp,
        2 => Fate::HangUpMidBody,
        _ => Fate::Serve,
    });
    assert_eq!(server.report(&["s3://logs/day.jsonl"]), server.report(&["logs/day.jsonl"]));
    assert_eq!(server.store.requests.load(Ordering::SeqCst), 4);
}

#[test]
fn an_object_that_changes_or_vanishes_is_an_error() {
    let (server, file) = (Server::new(), parquet());
    let mut rewritten = file.clone();
    rewritten[100] ^= 1;
    for (replacement, words) in
        [(Some(rewritten), "it changed"), (Some(file.repeat(2)), "it changed"), (None, "it was deleted")]
    {
        server.dir.write("logs/rows.parquet", &file);
        server.dir.write("next", replacement.clone().unwrap_or_default());
        let (object, next) = (server.dir.path("logs/rows.parquet"), server.dir.path("next"));
        // Once both its ends have been read.
        server.script(move |earlier| {
            match (earlier, &replacement) {
                (2, Some(_)) => std::fs::rename(&next, &object).unwrap(),
                (2, None) => std::fs::remove_file(&object).unwrap(),
                _ => {}
            }
            Fate::Serve
        });
        let stderr = server.trouble(&["s3://logs/"]);
        assert!(stderr.contains("s3://logs/rows.parquet") && stderr.contains(words), "{stderr}");
    }
}

#[test]
fn a_refusal_is_explained_without_the_credentials() {
    let server = Server::new();
    server.dir.write("logs/day.jsonl", log(1, 0));
    let run = server.audit_as("another-secret", &["s3://logs/day.jsonl"]);
    assert!(run.status == 2 && run.stderr.contains("access is denied (SignatureDoesNotMatch)"), "{run:?}");

    server.script(|_| {
        Fate::Refuse(403, "<Error><Code>InvalidAccessKeyId</Code><AWSAccessKeyId>dummy-key</AWSAccessKeyId></Error>")
    });
    assert!(server.trouble(&["s3://logs/day.jsonl"]).contains("access is denied (InvalidAccessKeyId)"));
}
