import { AtpAgent, AtUri, RichText } from "@atproto/api";

import { network } from "./network.js";
import { uniqueName } from "./scratch.js";

/** @import { AppBskyActorProfile, AppBskyFeedPost } from "@atproto/api" */
/** @typedef {{uri: string, cid: string}} RecordRef */
/** @typedef {RecordRef & {root: RecordRef}} PostRef */

const ONE_PIXEL_PNG = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg==",
  "base64",
);

/** An account on the real PDS, which writes as a Bluesky client does. */
export class Account {
  agent = new AtpAgent({ service: network.pds.url });

  /** @param {string} name */
  constructor(name) {
    this.name = name;
    this.handle = `${uniqueName(`${name}-`)}.test`;
  }

  /** @param {string} name */
  static async create(name) {
    const account = new Account(name);
    const { agent, handle } = account;
    await agent.createAccount({ handle, email: `${handle}@example.com`, password: "password" });
    return account;
  }

  get did() {
    return this.agent.assertDid;
  }

  /**
   * @param {string} text Its mentions, links and tags become facets.
   * @param {Partial<AppBskyFeedPost.Record>} [fields]
   * @returns {Promise<PostRef>}
   */
  async post(text, fields = {}) {
    const richText = new RichText({ text });
    await richText.detectFacets(this.agent);
    const post = await this.#create("app.bsky.feed.post", {
      text,
      facets: richText.facets,
      ...fields,
    });
    return { ...post, root: fields.reply?.root ?? post };
  }

  /**
   * @param {PostRef} parent
   * @param {string} text
   */
  reply(parent, text) {
    return this.post(text, { reply: { root: parent.root, parent: strongRef(parent) } });
  }

  /**
   * @param {PostRef} quoted
   * @param {string} text
   */
  quote(quoted, text) {
    return this.post(text, {
      embed: { $type: "app.bsky.embed.record", record: strongRef(quoted) },
    });
  }

  /** @param {PostRef} post */
  like(post) {
    return this.#create("app.bsky.feed.like", { subject: strongRef(post) });
  }

  /**
   * Adds a second like. `createRecord` would replace the first, and `applyWrites` does not.
   * @param {PostRef} post
   */
  async likeAgain(post) {
    const value = { subject: strongRef(post), createdAt: new Date().toISOString() };
    await this.agent.com.atproto.repo.applyWrites({
      repo: this.did,
      writes: [
        { $type: "com.atproto.repo.applyWrites#create", collection: "app.bsky.feed.like", value },
      ],
    });
  }

  /** @param {PostRef} post */
  repost(post) {
    return this.#create("app.bsky.feed.repost", { subject: strongRef(post) });
  }

  /** @param {Account} other */
  follow(other) {
    return this.#create("app.bsky.graph.follow", { subject: other.did });
  }

  /** @param {Account} other */
  block(other) {
    return this.#create("app.bsky.graph.block", { subject: other.did });
  }

  /** @param {{uri: string}} record */
  async delete(record) {
    const { collection, rkey } = new AtUri(record.uri);
    await this.agent.com.atproto.repo.deleteRecord({ repo: this.did, collection, rkey });
  }

  /** @param {Partial<AppBskyActorProfile.Record>} profile */
  setProfile(profile) {
    return this.agent.upsertProfile(() => profile);
  }

  /** @param {string} name */
  async changeHandle(name) {
    this.handle = `${uniqueName(`${name}-`)}.test`;
    await this.agent.updateHandle({ handle: this.handle });
  }

  async uploadImage() {
    const { data } = await this.agent.uploadBlob(ONE_PIXEL_PNG, { encoding: "image/png" });
    return data.blob;
  }

  /** The CAR file that Bluesky's settings page gives. */
  async exportRepository() {
    return (await this.agent.com.atproto.sync.getRepo({ did: this.did })).data;
  }

  /**
   * @param {string} collection
   * @param {object} fields
   */
  async #create(collection, fields) {
    const record = { createdAt: new Date().toISOString(), ...fields };
    const { repo } = this.agent.com.atproto;
    return strongRef((await repo.createRecord({ repo: this.did, collection, record })).data);
  }
}

/** @param {RecordRef} record */
export function strongRef({ uri, cid }) {
  return { uri, cid };
}
