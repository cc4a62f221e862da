//! Relay's global ids.

use async_graphql::{ID, Interface};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use serde::{Deserialize, Serialize};

use super::account::Account;
use super::community::Community;
use super::post::Post;
use crate::feeds::{self, View};

/// Something that `node` can fetch again.
#[derive(Interface)]
#[graphql(field(name = "id", ty = "ID", desc = "Opaque, and never reused in this database."))]
pub enum Node {
    Post(Post),
    Account(Account),
    Community(Community),
}

#[derive(Serialize, Deserialize)]
pub enum NodeId {
    /// The serial tells a post from a later one under the same reference.
    Post {
        id: i64,
        serial: i64,
    },
    Account(i64),
    Community(i64),
}

impl From<NodeId> for ID {
    fn from(id: NodeId) -> Self {
        opaque_id(&id)
    }
}

pub fn opaque_id(id: &impl Serialize) -> ID {
    ID(BASE64.encode(postcard::to_slice(id, &mut [0; 24]).expect("two tags and two integers fit")))
}

impl Node {
    /// An id that is not one of ours names nothing, like that of a deleted post.
    pub async fn find(view: &View, id: &str) -> feeds::Result<Option<Self>> {
        let bytes = BASE64.decode(id).unwrap_or_default();
        Ok(match postcard::take_from_bytes(&bytes) {
            Ok((NodeId::Post { id, serial }, [])) => {
                let post =
                    view.post(id).await?.ok().filter(|post| post.record.outline.serial == serial);
                post.map(|post| Post::new(view, post).into())
            }
            Ok((NodeId::Account(id), [])) => {
                view.account(id).await?.map(|account| Account::new(view, account).into())
            }
            Ok((NodeId::Community(id), [])) => {
                Community::of(view, view.account(id).await?).map(Into::into)
            }
            _ => None,
        })
    }
}
