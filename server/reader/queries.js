// Every GraphQL document. Those of views are kept narrow, to fit the panel that shows them.

const NAME = `fragment Name on Account {
  ref handle displayName avatarUrl
}`;

const CARD = `fragment Card on Post {
  __typename id ref network url
  title text excerpt category tags
  createdAt editedAt
  descendantCount repostCount likeCount
  author { ...Name }
  labels { value labeler }
  facets { kind byteStart byteEnd value }
  media { kind url thumbnailUrl alt }
  linkCard { url title description imageUrl }
  parent { ... on Post { author { ...Name } } }
  quoted {
    __typename
    ... on Post { ref title excerpt author { ...Name } labels { value labeler } }
    ... on UnavailablePost { reason }
  }
}`;

const CARD_OR_STUB = `fragment CardOrStub on PostResult {
  __typename
  ...Card
  ... on UnavailablePost { reason }
}`;

const PAGE = `fragment Page on FeedConnection {
  edges { node { ...Card } repostedBy { ...Name } }
  pageInfo { hasNextPage endCursor }
  liveCursor
}`;

const PROFILE = `fragment Profile on Account {
  ...Name
  bio bannerUrl location website url
  postCount followerCount followingCount
  labels { value labeler }
}`;

/** @param {string[]} definitions */
const documentOf = (...definitions) => definitions.join("\n\n");
/** @param {string[]} definitions */
const feedDocument = (...definitions) => documentOf(...definitions, PAGE, CARD, NAME);

export const HOT = feedDocument(`query Hot($after: String) {
  hot(after: $after) {
    ...Page
  }
}`);

export const LATEST = feedDocument(`query Latest($after: String) {
  latest(after: $after) {
    ...Page
  }
}`);

export const FOLLOWING = feedDocument(`query Following(
  $account: String!
  $after: String
) {
  following(
    account: $account
    after: $after
  ) {
    ...Page
  }
}`);

export const MENTIONS = feedDocument(`query Mentions(
  $account: String!
  $after: String
) {
  mentions(
    account: $account
    after: $after
  ) {
    ...Page
  }
}`);

export const CATEGORY = feedDocument(`query Category(
  $name: String!
  $sort: FeedSort!
  $after: String
) {
  category(
    name: $name
    sort: $sort
    after: $after
  ) {
    ...Page
  }
}`);

export const TAG = feedDocument(`query Tag(
  $name: String!
  $sort: FeedSort!
  $after: String
) {
  tag(
    name: $name
    sort: $sort
    after: $after
  ) {
    ...Page
  }
}`);

export const SEARCH = feedDocument(`query Search(
  $words: String!
  $name: String!
  $after: String
) {
  searchAccounts(
    prefix: $name
    first: 6
  ) {
    nodes { ...Name }
  }
  search(
    query: $words
    after: $after
  ) {
    ...Page
  }
}`);

export const PROFILE_POSTS = feedDocument(
  `query Profile(
  $ref: String!
  $kind: AuthorFeed!
  $after: String
) {
  account(ref: $ref) {
    ...Profile
    posts(kind: $kind, after: $after) {
      ...Page
    }
  }
}`,
  PROFILE,
);

/** @param {"followers" | "following"} list */
export const profileAccounts = (list) =>
  documentOf(
    `query Profile(
  $ref: String!
  $after: String
) {
  account(ref: $ref) {
    ...Profile
    ${list}(after: $after) {
      edges { node { ...Name bio } }
      pageInfo {
        hasNextPage endCursor
      }
    }
  }
}`,
    PROFILE,
    NAME,
  );

export const THREAD = documentOf(
  `query Thread(
  $ref: String!
  $after: String
) {
  post(ref: $ref) {
    ...Card
    ancestors { ...CardOrStub }
    descendants(after: $after) {
      edges {
        node {
          depth
          post { ...CardOrStub }
        }
      }
      pageInfo {
        hasNextPage endCursor
      }
    }
    replies(first: 1) { liveCursor }
  }
}`,
  CARD_OR_STUB,
  CARD,
  NAME,
);

export const POST_BY_ID = documentOf(`query PostById($id: ID!) { node(id: $id) { ...Card } }`, CARD, NAME);

export const ACCOUNT = documentOf(`query Account($ref: String!) { account(ref: $ref) { ...Name } }`, NAME);

export const ACCOUNTS_BY_PREFIX = documentOf(
  `query AccountsByPrefix($prefix: String!) { searchAccounts(prefix: $prefix, first: 8) { nodes { ...Name } } }`,
  NAME,
);

export const ACTIVE_AUTHORS = documentOf(
  `query ActiveAuthors { trending(first: 100) { nodes { author { ...Name followingCount } } } }`,
  NAME,
);

export const TRENDING_CATEGORIES = `query TrendingCategories { trendingCategories(first: 12) { name } }`;

export const TRENDING_TAGS = `query TrendingTags { trendingTags(first: 8) { name } }`;

export const SOURCES = `query Sources { sources { name standby connected lagSeconds recentRates lastError } }`;

export const FEED_EVENTS = `subscription FeedEvents($feed: FeedSelector, $after: String) {
  feedEvents(feed: $feed, after: $after) { kind cursor postId }
}`;
