//! A DNS server over UDP. It forwards nothing, so an unknown name leads nowhere.

use std::collections::HashMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use hickory_resolver::proto::op::{Message, ResponseCode};
use hickory_resolver::proto::rr::rdata::TXT;
use hickory_resolver::proto::rr::{RData, Record};
use parking_lot::Mutex;
use tokio::net::UdpSocket;
use tokio_util::task::AbortOnDropHandle;

type Zone = HashMap<String, Vec<RData>>;

pub struct Dns {
    pub address: SocketAddr,
    zone: Arc<Mutex<Zone>>,
    _task: AbortOnDropHandle<()>,
}

impl Dns {
    pub async fn start() -> Self {
        let socket = UdpSocket::bind("127.0.0.1:0").await.unwrap();
        let address = socket.local_addr().unwrap();
        let zone = Arc::<Mutex<Zone>>::default();
        let served = zone.clone();
        let task = tokio::spawn(async move {
            let mut buffer = [0; 4096];
            while let Ok((length, client)) = socket.recv_from(&mut buffer).await {
                let response = answer(&served.lock(), &buffer[..length]);
                socket.send_to(&response, client).await.ok();
            }
        });
        Self { address, zone, _task: AbortOnDropHandle::new(task) }
    }

    /// Replaces the TXT records of `_atproto.<handle>`.
    pub fn set_texts(&self, handle: &str, texts: &[&str]) {
        let records = texts.iter().map(|text| RData::TXT(TXT::try_from(text.to_string()).unwrap()));
        self.zone.lock().insert(format!("_atproto.{handle}."), records.collect());
    }

    pub fn confirm_handle(&self, handle: &str, did: &str) {
        self.set_texts(handle, &[&format!("did={did}")]);
    }

    pub fn point_at_loopback(&self, name: &str) {
        self.zone.lock().insert(format!("{name}."), vec![RData::A(Ipv4Addr::LOCALHOST.into())]);
    }
}

fn answer(zone: &Zone, request: &[u8]) -> Vec<u8> {
    let request = Message::from_vec(request).unwrap();
    let query = &request.queries[0];
    let mut response = Message::response(request.metadata.id, request.metadata.op_code);
    response.metadata.authoritative = true;
    response.add_query(query.clone());
    match zone.get(&query.name().to_ascii().to_lowercase()) {
        Some(records) => {
            for data in records.iter().filter(|data| data.record_type() == query.query_type()) {
                // No time to live, so that a change shows at once.
                response.add_answer(Record::from_rdata(query.name().clone(), 0, data.clone()));
            }
        }
        None => response.metadata.response_code = ResponseCode::NXDomain,
    }
    response.to_vec().unwrap()
}
