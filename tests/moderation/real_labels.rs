//! Labels that real labelers signed, served by the mock under those labelers' DIDs and keys.

use super::prelude::*;

const RECORDED_LABELER: &str = "did:plc:ngg7k73w4ik2bddvrsi4xiuq";
const SPAMMER: &str = "did:plc:hegrttfnqpblbuovfg5hxjvc";

fn corpus_text(name: &str) -> String {
    std::fs::read_to_string(corpus_file(&format!("atproto/{name}"))).unwrap()
}

fn recorded_frame(name: &str) -> Vec<u8> {
    std::fs::read(corpus_file(&format!("atproto/ozone-local/frames/{name}"))).unwrap()
}

/// Takes the recorded document's keys alone, so that every host is still a mock.
async fn recorded_labeler(network: &Network) -> Labeler {
    let labeler = Labeler::start(network, RECORDED_LABELER).await;
    let document = corpus_text("ozone-local/labeler-did-document.json");
    let mut document: Value = serde_json::from_str(&document).unwrap();
    network.directory.set(
        &labeler.did,
        "verificationMethod",
        document["verificationMethod"].take(),
    );
    labeler
}

async fn follow(network: &Network, labeler: &Labeler) -> Server {
    let store = network.store(Sqlite, &format!("{LOCAL}resolve_rate = 0")).await;
    serve_configured(&store, &["--labeler", &labeler.did]).await
}

#[tokio::test]
#[ignore = "needs real data: set FEEDLOOM_CORPUS"]
async fn ozones_live_frames_and_its_compacted_replay_end_in_the_same_labels() {
    for (prefix, count) in [("live", 10), ("replay-cursor0", 5)] {
        let network = Network::start().await;
        let labeler = recorded_labeler(&network).await;
        let mut expected = Vec::new();
        for line in corpus_text("ozone-local/frames.decoded.jsonl").lines() {
            let decoded: Value = serde_json::from_str(line).unwrap();
            let (file, body) = (string(&decoded["file"]), &decoded["body"]);
            if file.starts_with(prefix) {
                labeler.stream().append(body["seq"].as_i64().unwrap(), recorded_frame(&file));
                let label = &body["labels"][0];
                expected.push(json!({
                    "seq": body["seq"], "subject": label["uri"], "value": label["val"],
                    "negated": label["neg"] == true,
                }));
            }
        }
        assert_eq!(expected.len(), count);

        let server = follow(&network, &labeler).await;
        assert_eq!(rejections(&caught_up(&server, &labeler).await), 0);
        assert_eq!(log_rows(&server, "", "seq subject value negated").await, expected);
        let restored = "did:plc:rmaoigwtxah7apm4ijn6yu5o";
        import_events(&server.store, &[writes(0, SPAMMER, "p"), writes(1, restored, "p")]).await;
        assert_eq!(labels_on(&server, SPAMMER).await, ["spam"], "{prefix}");
        assert_eq!(labels_on(&server, restored).await, NOTHING, "{prefix}");

        labeler.stream().interject(&recorded_frame("future-cursor-01.bin"));
        wait_until("a replay", async || labeler.cursors().len() > 1).await;
        assert_eq!(labeler.cursors(), ["0", "0"]);
    }
}

#[tokio::test]
#[ignore = "needs real data: set FEEDLOOM_CORPUS"]
async fn production_labels_verify_unless_a_byte_is_changed() {
    let lines = corpus_text("labels/production-labels.jsonl");
    assert_eq!(lines.lines().count(), 3);
    for line in lines.lines() {
        let real: Value = serde_json::from_str(line).unwrap();
        let (label, network) = (&real["label"], Network::start().await);
        let labeler = Labeler::start(&network, &string(&label["src"])).await;
        let key = multikey("#atproto_label", &string(&real["key"])["did:key:".len()..]);
        network.directory.set(&labeler.did, "verificationMethod", json!([key]));

        // Each change leaves the field well formed, so that only the signature can refuse it.
        let changes =
            [("/val", 2), ("/uri", 10), ("/cts", 3), ("/sig/$bytes", 5), ("/sig/$bytes", 70)];
        for (pointer, position) in changes {
            let mut changed = label.clone();
            let field = changed.pointer_mut(pointer).unwrap();
            let mut text = string(field);
            text.replace_range(
                position..=position,
                if &text[position..=position] == "2" { "3" } else { "2" },
            );
            *field = json!(text);
            labeler.emit_signed(&[changed]);
        }
        labeler.emit_signed(std::slice::from_ref(label));

        let server = follow(&network, &labeler).await;
        assert_eq!(rejections(&caught_up(&server, &labeler).await), changes.len() as i64);
        let negated = label["neg"] == true;
        let expected = json!({"subject": label["uri"], "value": label["val"], "negated": negated});
        assert_eq!(log_rows(&server, "", "subject value negated").await, [expected]);
    }
}
