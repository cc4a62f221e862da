// What a few accounts do on the real PDS, in two rounds.

import { Account, strongRef } from "../harness/account.js";

/** @import { PostRef } from "../harness/account.js" */
/** @typedef {Awaited<ReturnType<typeof playFirstRound>>} Story */

/** Alice follows everyone but Erin. Carol blocks Dan, and later Bob blocks Erin instead. */
export async function playFirstRound() {
  const [alice, bob, carol, dan, erin] = await Promise.all(
    ["alice", "bob", "carol", "dan", "erin"].map(Account.create),
  );

  await alice.setProfile({
    displayName: "Alice ☕",
    description: "Reads\neverything",
    website: "https://example.com/alice",
    avatar: await alice.uploadImage(),
    banner: await alice.uploadImage(),
  });
  await bob.setProfile({ displayName: "Bob", description: "Soon gone" });
  await erin.setProfile({ displayName: "Erin" });

  await alice.follow(bob);
  await alice.follow(carol);
  const aliceFollowsDan = await alice.follow(dan);
  await bob.follow(alice);
  await bob.follow(erin);
  await carol.follow(bob);
  await carol.follow(dan);
  await dan.follow(bob);
  await dan.follow(carol);
  await dan.delete(await dan.follow(erin));

  const question = await bob.post(`日本語 🦀 @${alice.handle} https://example.com/a #Rust`, {
    langs: ["ja", "en-GB"],
  });
  const answer = await carol.reply(question, "an answer");
  const followUp = await alice.reply(answer, "a follow-up");
  const aside = await dan.reply(question, "an aside");
  const regretted = await alice.reply(question, "regretted at once");
  const orphan = await bob.reply(regretted, "a reply to a deleted post");
  await alice.delete(regretted);

  const image = await carol.uploadImage();
  const picture = await carol.post("a picture", {
    embed: { $type: "app.bsky.embed.images", images: [{ image, alt: "One pixel" }] },
  });
  const card = await dan.post("a link", {
    embed: {
      $type: "app.bsky.embed.external",
      external: { uri: "https://example.com/b", title: "Title", description: "Summary" },
    },
  });
  const quote = await bob.quote(card, "a quote");
  const illustratedQuote = await carol.post("a quote with a picture", {
    embed: {
      $type: "app.bsky.embed.recordWithMedia",
      record: { record: strongRef(quote) },
      media: { $type: "app.bsky.embed.images", images: [{ image, alt: "The same pixel" }] },
    },
  });
  const backdated = await bob.post("backdated", { createdAt: "2020-01-01T09:00:00+09:00" });
  const own = await alice.post("the reader's own");
  const outsiders = await erin.post("reposted from outside the circle");
  const unshared = await erin.post("known only outside the circle");

  const firstOfTwoLikes = await alice.like(question);
  await alice.likeAgain(question);
  await bob.like(question);
  await carol.like(question);
  const danLikes = await dan.like(question);
  await erin.like(answer);
  await bob.delete(await bob.like(picture));

  const bobReposts = await bob.repost(outsiders);
  await bob.repost(card);
  await carol.repost(outsiders);
  await carol.repost(followUp);
  await dan.repost(backdated);
  await dan.delete(await dan.repost(own));

  const carolBlocksDan = await carol.block(dan);
  /** @type {string[]} */
  let blockedPair = [carol.did, dan.did];
  await alice.delete(await alice.block(bob));

  /** @type {PostRef[]} */
  const posts = [
    ...[question, answer, followUp, aside, regretted, orphan],
    ...[picture, card, quote, illustratedQuote, backdated, own, outsiders, unshared],
  ];

  async function playSecondRound() {
    await carol.delete(answer);
    await dan.delete(card);
    await alice.delete(firstOfTwoLikes);
    await dan.delete(danLikes);
    await bob.delete(bobReposts);
    await alice.delete(aliceFollowsDan);
    await carol.delete(carolBlocksDan);
    await bob.delete({ uri: `at://${bob.did}/app.bsky.actor.profile/self` });

    await alice.follow(erin);
    await alice.setProfile({ displayName: "Alice again" });
    await carol.changeHandle("caroline");
    const news = await erin.post("news");
    posts.push(news, await dan.reply(news, "a late reply"), await dan.quote(picture, "unblocked"));
    await carol.like(news);
    await bob.repost(picture);
    await bob.block(erin);
    blockedPair = [bob.did, erin.did];
  }

  /** @type {(one: string, other: string) => boolean} */
  const blockBetween = (one, other) => blockedPair.includes(one) && blockedPair.includes(other);
  const accounts = [alice, bob, carol, dan, erin];
  return {
    accounts,
    posts,
    reader: alice,
    outsider: erin,
    unshared,
    blockBetween,
    playSecondRound,
  };
}
