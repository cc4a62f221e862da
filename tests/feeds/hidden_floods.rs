//! More hidden posts in a row than one batch reviews, or than the pager reads at once.

use crate::harness::*;

on_both_databases!(
    the_posts_of_a_deactivated_account_leave_the_index_and_return,
    a_page_is_full_below_a_flood_of_muted_posts,
    a_walk_has_the_posts_that_went_and_came_back_twice,
);

const FLOOD: i64 = 1500;

async fn settled(store: &Store) {
    wait_until("the settlement to end", async || store.count_rows("settlement").await == 0).await;
    store.assert_check_passes().await;
}

async fn indexed(store: &Store) -> [usize; 2] {
    [store.count_rows("feed_entry").await, store.count_rows("search").await]
}

async fn the_posts_of_a_deactivated_account_leave_the_index_and_return(backend: Backend) {
    let server = Server::start(backend).await;
    server.publish(&[post("old", "ann").at(0), profile("bot", "Bot")]).await;
    let (store, without) = (&server.store, indexed(&server.store).await);
    server.publish(&posts("flood", "bot", FLOOD)).await;
    let (with, page) = (indexed(store).await, server.page(&hot().first(20, None)).await.items);
    assert_eq!(with[1], 1 + FLOOD as usize);

    server.publish(&[deactivate("bot")]).await;
    assert_eq!(server.list(&hot()).await, ["old"]);
    settled(store).await;
    assert_eq!(indexed(store).await, without);

    server.publish(&[reactivate("bot")]).await;
    assert_eq!(server.page(&hot().first(20, None)).await.items, page);
    settled(store).await;
    assert_eq!(indexed(store).await, with);
}

async fn a_page_is_full_below_a_flood_of_muted_posts(backend: Backend) {
    let server = Server::start(backend).await;
    server.publish(&posts("flood", "bot", FLOOD)).await;
    let among =
        [post("early", "ann").at(10), post("late", "ann").at(200), post("own", "cat").at(100)];
    server.publish(&among).await;
    server.publish(&[mute("cat", "bot"), block("dan", "bot")]).await;
    for viewer in ["cat", "dan"] {
        assert_eq!(server.as_viewer(viewer).list(&latest()).await, ["late", "own", "early"]);
    }
    let own_page = server.as_viewer("cat").page(&blog("bot").first(20, None)).await;
    assert_eq!(own_page.items.len(), 20);
}

async fn a_walk_has_the_posts_that_went_and_came_back_twice(backend: Backend) {
    let server = Server::start(backend).await;
    server.publish(&posts("p", "bot", 40)).await;
    let (rest, first) =
        (server.list(&hot()).await.split_off(2), server.page(&hot().first(2, None)).await);
    for event in [deactivate("bot"), reactivate("bot"), deactivate("bot"), reactivate("bot")] {
        server.publish(&[event]).await;
    }
    assert_eq!(server.page(&hot().first(38, first.end())).await.items, rest);
}
