//! Which fields can be answered from an earlier answer. One that is not listed never is. They go
//! by name alone, so a new field that reads anything else needs a name that is not here.

/// Whether a field of this name, on an edge, a post or anything inside one, reads only the records
/// of the post, its author and its reposter.
pub fn depends_only_on_records(field: &str) -> bool {
    const EDGE: &str = "cursor node repostedBy";
    const POST: &str = "id ref network author title text sponsored excerpt mentions category tags languages media \
        facets linkCard createdAt editedAt depth likeCount downvoteCount quoteCount postCount repostCount \
        replyCount descendantCount labels extra __typename";
    const INSIDE: &str = "handle displayName bio avatarUrl bannerUrl location website reputation followerCount \
        followingCount kind url thumbnailUrl alt byteStart byteEnd description imageUrl labeler value expiresAt";
    is_among(&[EDGE, POST, INSIDE], field)
}

/// Whether a field of this name reads only the store: not the clock, nor how this process is doing.
pub fn depends_only_on_commit(field: &str) -> bool {
    const LISTS: &str = "hot trending latest following category mentions tag subscribed recommended \
        search trendingTags trendingCategories posts replies descendants ancestors quotes pinned likedBy \
        followers communities";
    const PAGES: &str =
        "edges nodes pageInfo hasNextPage hasPreviousPage startCursor endCursor liveCursor";
    const OTHERS: &str =
        "post account community parent root quoted viewer liked reposted vote reason name share";
    depends_only_on_records(field) || is_among(&[LISTS, PAGES, OTHERS], field)
}

fn is_among(lists: &[&str], field: &str) -> bool {
    lists.iter().flat_map(|list| list.split(' ')).any(|name| name == field)
}
