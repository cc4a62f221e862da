// Reads the real AppView, and applies the differences that docs/bluesky.md lists.

import {
  AppBskyEmbedExternal,
  AppBskyEmbedImages,
  AppBskyEmbedRecord,
  AppBskyEmbedRecordWithMedia,
  AppBskyFeedDefs,
  AppBskyFeedGetPostThread,
} from "@atproto/api";

import { network } from "../harness/network.js";
import { imagePath } from "./views.js";

/** @import { AppBskyFeedPost } from "@atproto/api" */
/** @import { Account } from "../harness/account.js" */
/** @import { FeedItem, PostView, Reader } from "./views.js" */

const { actor, feed, graph } = network.bsky.getAgent().app.bsky;

/** @type {Reader} */
export const appView = {
  async profile({ did }) {
    const { data } = await actor.getProfile({ actor: did });
    return {
      handle: data.handle,
      displayName: data.displayName || null,
      bio: data.description ?? null,
      website: data.website ?? null,
      avatar: imagePath(data.avatar),
      banner: imagePath(data.banner),
      followerCount: data.followersCount ?? 0,
      followingCount: data.followsCount ?? 0,
    };
  },

  async follows({ did }) {
    return {
      followers: dids((await graph.getFollowers({ actor: did })).data.followers),
      following: dids((await graph.getFollows({ actor: did })).data.follows),
    };
  },

  async post(uri, viewer) {
    const options = await readingAs(viewer, "app.bsky.feed.getPostThread");
    try {
      const { data } = await feed.getPostThread({ uri, depth: 1, parentHeight: 1 }, options);
      return AppBskyFeedDefs.isThreadViewPost(data.thread) ? postView(data.thread) : null;
    } catch (error) {
      if (error instanceof AppBskyFeedGetPostThread.NotFoundError) {
        return null;
      }
      throw error;
    }
  },

  async engagement(uri) {
    // The AppView goes on listing those of a deleted post.
    if ((await feed.getPosts({ uris: [uri] })).data.posts.length === 0) {
      return { likedBy: [], repostedBy: [] };
    }
    return {
      likedBy: dids((await feed.getLikes({ uri })).data.likes.map((like) => like.actor)),
      repostedBy: dids((await feed.getRepostedBy({ uri })).data.repostedBy),
    };
  },

  async followingFeed(account) {
    const options = await readingAs(account, "app.bsky.feed.getTimeline");
    const { data } = await feed.getTimeline({ limit: 100 }, options);
    const byOthers = data.feed.filter(
      (item) => !isReply(item) && (reposter(item) ?? item.post.author.did) !== account.did,
    );
    return earliestOfEach(byOthers.map(feedItem));
  },

  async authorFeeds({ did }) {
    const { data } = await feed.getAuthorFeed({ actor: did, limit: 100 });
    return {
      blog: data.feed.filter((item) => !isReply(item)).map(feedItem),
      replies: data.feed.filter(isReply).map(feedItem),
    };
  },
};

/**
 * @param {Account | undefined} viewer
 * @param {string} method
 */
async function readingAs(viewer, method) {
  return viewer && { headers: await network.serviceHeaders(viewer.did, method) };
}

/** @param {{did: string}[]} accounts */
function dids(accounts) {
  return accounts.map(({ did }) => did);
}

/**
 * @param {AppBskyFeedDefs.ThreadViewPost} thread
 * @returns {PostView}
 */
function postView({ post, parent, replies = [] }) {
  const record = /** @type {AppBskyFeedPost.Record} */ (post.record);
  const { media, quote } = splitEmbed(post.embed);
  const card = AppBskyEmbedExternal.isView(media) ? media.external : null;
  return {
    author: post.author.did,
    text: record.text,
    createdAt: Date.parse(record.createdAt),
    languages: record.langs ?? [],
    facets: (record.facets ?? []).map(({ index: { byteStart, byteEnd }, features }) => {
      const { did, uri, tag } = /** @type {Record<string, string>} */ (features[0]);
      return { byteStart, byteEnd, value: did ?? uri ?? tag };
    }),
    images: AppBskyEmbedImages.isView(media)
      ? media.images.map(({ fullsize, alt }) => ({ image: imagePath(fullsize), alt }))
      : [],
    linkCard: card && { url: card.uri, title: card.title, description: card.description },
    parent: parent ? link(parent) : null,
    quoted: quote ? link(quote.record) : null,
    replies: replies.filter(AppBskyFeedDefs.isThreadViewPost).map(link).sort(),
    replyCount: post.replyCount ?? 0,
    likeCount: post.likeCount ?? 0,
    repostCount: post.repostCount ?? 0,
  };
}

/** @param {AppBskyFeedDefs.PostView["embed"]} embed */
function splitEmbed(embed) {
  if (AppBskyEmbedRecordWithMedia.isView(embed)) {
    return { media: embed.media, quote: embed.record };
  }
  return AppBskyEmbedRecord.isView(embed) ? { quote: embed } : { media: embed };
}

/**
 * @param {any} view A thread's node or a quoted record, which share their placeholders' flags.
 * @returns {string}
 */
function link(view) {
  if (view.notFound) {
    return "missing";
  }
  return view.blocked ? "blocked" : (view.post ?? view).uri;
}

/** @param {AppBskyFeedDefs.FeedViewPost} item */
function reposter({ reason }) {
  return AppBskyFeedDefs.isReasonRepost(reason) ? reason.by.did : null;
}

/**
 * A repost of a reply is a repost.
 * @param {AppBskyFeedDefs.FeedViewPost} item
 */
function isReply(item) {
  return "reply" in item.post.record && reposter(item) === null;
}

/** @param {AppBskyFeedDefs.FeedViewPost} item */
function feedItem(item) {
  return { post: item.post.uri, repostedBy: reposter(item) };
}

/** @param {FeedItem[]} newestFirst */
function earliestOfEach(newestFirst) {
  return newestFirst.filter(
    (item) => item === newestFirst.findLast(({ post }) => post === item.post),
  );
}
