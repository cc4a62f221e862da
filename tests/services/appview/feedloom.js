// Reads Feedloom's GraphQL API, in the terms of the comparison.

import { imagePath } from "./views.js";

/** @import { Server } from "../harness/feedloom.js" */
/** @import { FeedItem, Reader } from "./views.js" */

const REFS = "nodes { ref }";
const FEED = "edges { node { ref } repostedBy { ref } }";
const LINK = "... on Post { ref } ... on UnavailablePost { reason }";

/** @type {Record<string, string>} */
const PLACEHOLDERS = { DELETED: "missing", NOT_INDEXED: "missing", BLOCKED: "blocked" };

/**
 * @param {Server} server
 * @returns {Reader}
 */
export function feedloomReader(server) {
  /**
   * @param {"account" | "post"} field
   * @param {string} ref
   * @param {string} selection
   * @param {{did: string}} [viewer]
   */
  async function lookUp(field, ref, selection, viewer) {
    const query = `query ($ref: String!) { ${field}(ref: $ref) { ${selection} } }`;
    return (await server.query(query, { ref }, viewer))[field];
  }

  return {
    async profile({ did }) {
      const { avatarUrl, bannerUrl, ...profile } = await lookUp(
        "account",
        did,
        "handle displayName bio website avatarUrl bannerUrl followerCount followingCount",
      );
      return { ...profile, avatar: imagePath(avatarUrl), banner: imagePath(bannerUrl) };
    },

    async follows({ did }) {
      const account = await lookUp("account", did, `followers { ${REFS} } following { ${REFS} }`);
      return { followers: refs(account.followers), following: refs(account.following) };
    },

    async post(uri, viewer) {
      const selection = `
        author { ref } text createdAt languages facets { byteStart byteEnd value }
        media { url alt } linkCard { url title description }
        parent { ${LINK} } quoted { ${LINK} } replies { ${REFS} }
        replyCount likeCount repostCount`;
      const found = await lookUp("post", uri, selection, viewer);
      if (found === null) {
        return null;
      }
      const { media, ...post } = found;
      return {
        ...post,
        author: post.author.ref,
        createdAt: Date.parse(post.createdAt),
        images: media.map(image),
        parent: link(post.parent),
        quoted: link(post.quoted),
        replies: refs(post.replies).sort(),
      };
    },

    async engagement(uri) {
      const post = await lookUp("post", uri, `likedBy { ${REFS} } repostedBy { ${REFS} }`);
      return { likedBy: refs(post?.likedBy), repostedBy: refs(post?.repostedBy) };
    },

    async followingFeed({ did }) {
      const query = `query ($did: String!) { following(account: $did, first: 100) { ${FEED} } }`;
      return feedItems((await server.query(query, { did })).following);
    },

    async authorFeeds({ did }) {
      const selection = `blog: posts { ${FEED} } replies: posts(kind: REPLIES) { ${FEED} }`;
      const { blog, replies } = await lookUp("account", did, selection);
      return { blog: feedItems(blog), replies: feedItems(replies) };
    },
  };
}

/** @param {{nodes: {ref: string}[]} | undefined} connection */
function refs(connection) {
  return connection?.nodes.map(({ ref }) => ref) ?? [];
}

/** @param {{url: string, alt: string}} media */
function image({ url, alt }) {
  return { image: imagePath(url), alt };
}

/** @param {{ref: string} | {reason: string} | null} result */
function link(result) {
  return result && ("ref" in result ? result.ref : PLACEHOLDERS[result.reason]);
}

/**
 * @param {{edges: {node: {ref: string}, repostedBy: {ref: string} | null}[]}} connection
 * @returns {FeedItem[]}
 */
function feedItems({ edges }) {
  return edges.map(({ node, repostedBy }) => ({
    post: node.ref,
    repostedBy: repostedBy?.ref ?? null,
  }));
}
