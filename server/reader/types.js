// The shapes that queries.js asks for. Only the type checker reads this file.

/** @typedef {{query: string, variables: Record<string, unknown>}} Operation */

/**
 * @typedef {object} Account
 * @property {string} ref
 * @property {string | null} handle
 * @property {string | null} displayName
 * @property {string | null} avatarUrl
 * @property {string | null} [bio]
 */

/**
 * @typedef {object} ProfileDetails
 * @property {string | null} bannerUrl
 * @property {string | null} location
 * @property {string | null} website
 * @property {string | null} url
 * @property {number} postCount
 * @property {number} followerCount
 * @property {number} followingCount
 * @property {Label[]} labels
 */

/** @typedef {Account & ProfileDetails} Profile */
/** @typedef {{value: string, labeler: string}} Label */
/** @typedef {{kind: "MENTION" | "LINK" | "TAG", byteStart: number, byteEnd: number, value: string}} Facet */
/** @typedef {{kind: "IMAGE" | "VIDEO", url: string, thumbnailUrl: string | null, alt: string | null}} Media */
/** @typedef {{url: string, title: string, description: string, imageUrl: string | null}} LinkCard */
/** @typedef {{__typename: "UnavailablePost", reason: string}} Stub */

/**
 * @typedef {object} QuotedPost
 * @property {"Post"} __typename
 * @property {string} ref
 * @property {Account} author
 * @property {string | null} title
 * @property {string} excerpt
 * @property {Label[]} labels
 */

/**
 * @typedef {object} PostDetails
 * @property {string} id
 * @property {"APP" | "HIVE" | "STEEM" | "BLUESKY"} network
 * @property {string} text
 * @property {string | null} url
 * @property {string | null} category
 * @property {string[]} tags
 * @property {string} createdAt
 * @property {string | null} editedAt
 * @property {Facet[]} facets
 * @property {Media[]} media
 * @property {LinkCard | null} linkCard
 * @property {QuotedPost | Stub | null} quoted
 * @property {{author?: Account} | null} parent
 * @property {number} descendantCount
 * @property {number} repostCount
 * @property {number} likeCount
 */

/** @typedef {QuotedPost & PostDetails} Post */
/** @typedef {{node: Post, repostedBy: Account | null}} FeedEdge */

/**
 * @template Edge
 * @typedef {object} Page
 * @property {Edge[]} edges
 * @property {{hasNextPage: boolean, endCursor: string | null}} pageInfo
 */

/**
 * @typedef {object} Source
 * @property {string} name
 * @property {boolean} standby
 * @property {boolean} connected
 * @property {number | null} lagSeconds
 * @property {number[]} recentRates
 * @property {string | null} lastError
 */

/**
 * @typedef {object} View
 * @property {string} title
 * @property {HTMLElement} node
 * @property {string} [tab] The main tab that it belongs to.
 * @property {Operation} [operation] What it asks for its first page.
 */

export {};
