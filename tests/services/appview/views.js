// The terms in which Feedloom and the AppView are compared. Accounts are DIDs, and posts URIs.

/** @import { Account } from "../harness/account.js" */
/** @import { Story } from "./story.js" */

/**
 * @typedef {object} ProfileView
 * @property {string | null} handle
 * @property {string | null} displayName
 * @property {string | null} bio
 * @property {string | null} website
 * @property {string | null} avatar
 * @property {string | null} banner
 * @property {number} followerCount
 * @property {number} followingCount
 *
 * @typedef {object} PostView
 * @property {string} author
 * @property {string} text
 * @property {number} createdAt
 * @property {string[]} languages
 * @property {{byteStart: number, byteEnd: number, value: string}[]} facets
 * @property {{image: string | null, alt: string}[]} images
 * @property {{url: string, title: string, description: string} | null} linkCard
 * @property {string | null} parent A URI, `"missing"` or `"blocked"`.
 * @property {string | null} quoted The same.
 * @property {string[]} replies Sorted, as the AppView ranks them its own way.
 * @property {number} replyCount
 * @property {number} likeCount
 * @property {number} repostCount
 *
 * @typedef {{post: string, repostedBy: string | null}} FeedItem
 *
 * @typedef {object} Reader
 * @property {(account: {did: string}) => Promise<ProfileView>} profile
 * @property {(account: Account) => Promise<{followers: string[], following: string[]}>} follows
 * @property {(uri: string, viewer?: Account) => Promise<PostView | null>} post
 * @property {(uri: string) => Promise<{likedBy: string[], repostedBy: string[]}>} engagement
 * @property {(account: Account) => Promise<FeedItem[]>} followingFeed
 * @property {(account: Account) => Promise<{blog: FeedItem[], replies: FeedItem[]}>} authorFeeds
 */

/**
 * The preset, owner and CID in an image's URL. The local AppView has a CDN host of its own.
 * @param {string | null | undefined} url
 */
export function imagePath(url) {
  return url ? new URL(url).pathname.replace(/@\w+$/, "") : null;
}

/**
 * Reads everything that is compared, by topic.
 * @param {Reader} reader
 * @param {Story} story
 */
export function topics(reader, { accounts, posts, blockBetween }) {
  /** @param {(account: Account) => Promise<unknown>} read */
  const byAccount = (read) => collect(accounts.map((account) => [account.name, read(account)]));
  /** @param {(uri: string) => Promise<unknown>} read */
  const byPost = (read) => collect(posts.map(({ uri }) => [uri, read(uri)]));

  /**
   * The AppView hides a follow from everyone while a block stands between the two.
   * @param {Account} account
   */
  async function unblockedFollows(account) {
    const { followers, following } = await reader.follows(account);
    /** @param {string} other */
    const unblocked = (other) => !blockBetween(account.did, other);
    return { followers: followers.filter(unblocked), following: following.filter(unblocked) };
  }

  return {
    "profiles and handles": () => byAccount(reader.profile),
    "follow lists": () => byAccount(unblockedFollows),
    "threads and counts": () => byPost((uri) => reader.post(uri)),
    "threads by viewer": () => byAccount((viewer) => byPost((uri) => reader.post(uri, viewer))),
    "likers and reposters": () => byPost(reader.engagement),
    "following feeds": () => byAccount(reader.followingFeed),
    "author feeds": () => byAccount(reader.authorFeeds),
  };
}

/** @param {[string, Promise<unknown>][]} entries */
async function collect(entries) {
  const values = await Promise.all(entries.map(([, value]) => value));
  return Object.fromEntries(entries.map(([key], index) => [key, values[index]]));
}
