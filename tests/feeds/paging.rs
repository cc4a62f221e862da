//! A walk never repeats or skips, and its pages are full.

use crate::harness::*;

on_both_databases!(
    a_ranked_walk_keeps_the_order_of_its_first_page,
    a_ranked_walk_drops_removed_posts_and_shows_current_counts,
    a_ranked_walk_continues_after_a_restart_and_on_another_server,
    a_backward_ranked_walk_keeps_its_order,
    posts_with_one_time_and_score_are_each_listed_once,
    posts_a_microsecond_apart_are_each_listed_once,
    a_repost_of_an_old_post_pages_by_the_time_of_the_repost,
    hidden_posts_do_not_shorten_a_page,
    a_cursor_keeps_its_place_when_posts_come_and_go_above_it,
    after_and_before_bound_a_range,
    only_ranked_cursors_expire,
    pages_hold_twenty_items_by_default,
);

/// Ranks a to f in that order, by likes alone.
async fn six_ranked_posts(backend: Backend) -> Server {
    let server = Server::start(backend).await;
    for (id, count) in [("a", 12), ("b", 9), ("c", 6), ("d", 4), ("e", 2), ("f", 1)] {
        server
            .publish(&[vec![post(id, "ann").text("#art").at(0)], likes(id, count)].concat())
            .await;
    }
    server
}

/// Boosts b, lifts e to the top and sinks a, over several commits.
async fn move_scores(server: &Server) {
    let unlikes: Vec<_> = likes("a", 12).into_iter().map(Event::undone).collect();
    server.publish_in_chunks(&[likes("b", 20), likes("e", 40), unlikes].concat(), 10).await;
    assert_eq!(server.list(&hot()).await, ["e", "b", "c", "d", "f", "a"]);
}

async fn a_ranked_walk_keeps_the_order_of_its_first_page(backend: Backend) {
    let server = six_ranked_posts(backend).await;
    let mut walks = Vec::new();
    for list in [hot(), trending(), tag("art").sort("HOT"), category("art").sort("TRENDING")] {
        let page = server.page(&list.first(2, None)).await;
        assert_eq!(page.items, ["a", "b"]);
        walks.push((list, page));
    }
    move_scores(&server).await;
    server.publish(&[post("newcomer", "ann").text("#art").at(1)]).await;

    for (list, page) in walks {
        assert_eq!(server.walk_forwards(&list, 2, page.end()).await, ["c", "d", "e", "f"]);
    }
}

async fn a_ranked_walk_drops_removed_posts_and_shows_current_counts(backend: Backend) {
    let server = six_ranked_posts(backend).await;
    let page = server.page(&hot().first(2, None)).await;
    move_scores(&server).await;

    server.publish(&[delete("b")]).await;
    assert_eq!(server.walk_forwards(&hot(), 2, page.end()).await, ["c", "d", "e", "f"]);

    server.publish(&[delete("c"), label_post(1, "d", "!takedown")]).await;
    let rest = format!(
        "{{ hot(first: 2, after: {}) {{ nodes {{ ref likeCount }} }} }}",
        json!(page.end())
    );
    assert_eq!(
        server.data(&rest).await["hot"]["nodes"],
        json!([{"ref": "app:e", "likeCount": 40}, {"ref": "app:f", "likeCount": 1}])
    );
}

async fn a_ranked_walk_continues_after_a_restart_and_on_another_server(backend: Backend) {
    let server = six_ranked_posts(backend).await;
    let other = server.store.serve().await;
    // Taken from a server that never writes, so the writer cannot know about the walk.
    let page = other.page(&hot().first(2, None)).await;
    let store = other.kill().await;
    let server = server.kill_and_restart().await;
    move_scores(&server).await;
    assert_eq!(server.walk_forwards(&hot(), 2, page.end()).await, ["c", "d", "e", "f"]);

    server.kill().await;
    let server = store.serve().await;
    assert_eq!(server.walk_forwards(&hot(), 3, page.end()).await, ["c", "d", "e", "f"]);
}

async fn a_backward_ranked_walk_keeps_its_order(backend: Backend) {
    let server = six_ranked_posts(backend).await;
    let page = server.page(&hot().last(2, None)).await;
    assert_eq!(page.items, ["e", "f"]);
    move_scores(&server).await;
    assert_eq!(server.walk_backwards(&hot(), 2, page.start()).await, ["a", "b", "c", "d"]);
}

/// Publishes p0 to p6 at the given times, and expects every list to run from p6 to p0.
async fn assert_seven_posts_page_in_threes(backend: Backend, micros_apart: i64) {
    let server = Server::start(backend).await;
    let mut events = vec![follow("bob", "ann")];
    for n in 0..7 {
        events.push(post(&format!("p{n}"), "ann").text("#art @bob").at_micros(n * micros_apart));
    }
    server.publish(&events).await;

    let mut lists =
        vec![latest(), hot(), trending(), blog("ann"), following("bob"), mentions("bob")];
    for sort in ["NEW", "HOT", "TRENDING"] {
        lists.extend([tag("art").sort(sort), category("art").sort(sort)]);
    }
    let expected = numbered("p", (0..7).rev());
    for list in lists {
        assert_eq!(server.walk_forwards(&list, 3, None).await, expected, "{list:?}");
        assert_eq!(server.walk_backwards(&list, 3, None).await, expected, "{list:?}");
    }
}

async fn posts_with_one_time_and_score_are_each_listed_once(backend: Backend) {
    assert_seven_posts_page_in_threes(backend, 0).await;
}

async fn posts_a_microsecond_apart_are_each_listed_once(backend: Backend) {
    assert_seven_posts_page_in_threes(backend, 1).await;
}

async fn a_repost_of_an_old_post_pages_by_the_time_of_the_repost(backend: Backend) {
    let server = Server::start(backend).await;
    server.publish(&posts("p", "ann", 3)).await;
    server.publish(&[post("old", "ann").at(-365 * 86_400), follow("cat", "bob")]).await;
    for (time, id) in [(10, "p2"), (11, "p0"), (12, "old"), (13, "p1")] {
        server.publish(&[repost("bob", id).at(time)]).await;
    }
    let expected = ["p1 via bob", "old via bob", "p0 via bob", "p2 via bob"];
    for list in [blog("bob"), following("cat")] {
        assert_eq!(server.walk_forwards(&list, 2, None).await, expected);
        assert_eq!(server.walk_backwards(&list, 3, None).await, expected);
    }
}

async fn hidden_posts_do_not_shorten_a_page(backend: Backend) {
    let server = Server::start(backend).await;
    let mut events = vec![deactivate("gone"), label_account(1, "banned", "!suspend")];
    let authors = ["gone", "banned", "muted", "ann", "ann"];
    events.extend(authors.map(|author| follow("bob", author)));
    events.push(mute("bob", "muted"));
    events.extend(posts("p", "ann", 12).into_iter().map(|post| post.text("#art @bob")));
    for n in 0..500 {
        let id = format!("hidden{n}");
        events.push(post(&id, authors[n % 5]).text("#art @bob").at(100));
        match n % 5 {
            3 => events.push(label_post(1, &id, "!takedown")),
            4 => events.push(label_post(1, &id, "porn")),
            _ => {}
        }
    }
    server.publish(&events).await;

    let bob = server.as_viewer("bob");
    for list in [latest(), hot(), tag("art"), following("bob"), mentions("bob"), blog("ann")] {
        let first = bob.page(&list.first(10, None)).await;
        assert_eq!(first.items, numbered("p", (2..12).rev()), "{list:?}");
        assert!(first.has_next);
        let second = bob.page(&list.first(10, first.end())).await;
        assert_eq!(second.items, ["p1", "p0"]);
        assert!(!second.has_next);
        assert!(!bob.page(&list.last(12, None)).await.has_previous, "{list:?}");
    }
}

async fn a_cursor_keeps_its_place_when_posts_come_and_go_above_it(backend: Backend) {
    let server = Server::start(backend).await;
    server.publish(&posts("p", "ann", 6)).await;
    let page = server.page(&latest().first(3, None)).await;
    server.publish(&[delete("p3"), delete("p4"), post("new", "ann")]).await;
    assert_eq!(server.walk_forwards(&latest(), 2, page.end()).await, ["p2", "p1", "p0"]);
    assert_eq!(server.walk_backwards(&latest(), 2, page.end()).await, ["new", "p5"]);
}

async fn after_and_before_bound_a_range(backend: Backend) {
    let server = Server::start(backend).await;
    server.publish(&posts("p", "ann", 6)).await;
    for list in [latest(), hot()] {
        let cursors = server.page(&list.first(6, None)).await.cursors;
        let range = format!("after: {}, before: {}", json!(cursors[0]), json!(cursors[4]));
        let items = async |size| server.page(&list.query(&format!("{size}, {range}"))).await.items;
        assert_eq!(items("first: 9").await, ["p4", "p3", "p2"]);
        assert_eq!(items("first: 2").await, ["p4", "p3"]);
        assert_eq!(items("last: 2").await, ["p3", "p2"]);
    }
}

async fn only_ranked_cursors_expire(backend: Backend) {
    let server = Store::new(backend).await.serve_with(&["--walk-history", "1s"]).await;
    server.publish(&posts("p", "ann", 4)).await;
    let ranked = server.page(&hot().first(2, None)).await;
    let by_time = server.page(&latest().first(2, None)).await;
    server.publish(&likes("p0", 5)).await;

    let rest = hot().first(2, ranked.end());
    wait_until("the ranked cursor to expire", async || {
        let response = server.query(&rest).await;
        if response.code() == Some("CURSOR_EXPIRED") {
            return true;
        }
        // Until then it must be right: history may not go before the cursor does.
        let edges: Vec<_> =
            array(&response.data()["list"]["edges"]).iter().map(edge_item).collect();
        assert_eq!(edges, ["p1", "p0"]);
        false
    })
    .await;
    assert_eq!(server.walk_forwards(&latest(), 2, by_time.end()).await, ["p1", "p0"]);
    assert_eq!(server.list(&hot()).await, ["p0", "p3", "p2", "p1"]);
}

async fn pages_hold_twenty_items_by_default(backend: Backend) {
    let server = Server::start(backend).await;
    server.publish(&posts("p", "ann", 101)).await;
    assert_eq!(
        server.page(&latest().query("after: null")).await.items,
        numbered("p", (81..101).rev())
    );
    for (size, last) in [(0, None), (100, Some("p1"))] {
        let page = server.page(&latest().first(size, None)).await;
        assert_eq!(page.items.last().map(String::as_str), last);
        assert!(page.has_next);
    }
}

/// PostgreSQL counts the rows that it reads, which makes cost testable without a clock.
#[tokio::test]
#[ignore = "needs PostgreSQL: set FEEDLOOM_TEST_POSTGRES"]
async fn a_page_deep_in_a_list_reads_few_rows_on_postgres() {
    const POSTS: i64 = 10_000;
    let store = Store::new(Backend::Postgres).await;
    let mut events: Vec<_> =
        posts("p", "ann", POSTS).into_iter().map(|p| p.text("#art @bob")).collect();
    events.push(follow("bob", "ann"));
    store.import(&events).await;
    store.execute("ANALYZE").await;

    let before = rows_read(&store).await;
    let server = store.serve().await;
    for list in [latest(), hot(), category("art"), following("bob"), mentions("bob")] {
        let end = server.page(&list.last(21, None)).await;
        assert_eq!(
            server.page(&list.first(20, end.start())).await.items,
            numbered("p", (0..20).rev())
        );
    }
    server.kill().await;
    let read = rows_read(&store).await - before;
    assert!((200..POSTS / 2).contains(&read), "ten pages of twenty read {read} rows");
}

async fn rows_read(store: &Store) -> i64 {
    // A connection reports its statistics when it ends.
    let others = "SELECT pid::text FROM pg_stat_activity \
        WHERE datname = current_database() AND pid <> pg_backend_pid()";
    wait_until("other connections to end", async || store.select(others).await.is_empty()).await;
    let total = "SELECT ((SELECT sum(seq_tup_read) FROM pg_stat_user_tables) \
        + (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes))::text";
    store.select(total).await[0].parse().unwrap()
}
