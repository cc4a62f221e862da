// Feedloom's feeds as PostGraphile connections. They are plans, because a connection over a SQL
// function pages by offset.

import { TYPES } from "postgraphile/@dataplan/pg";
import { connection, lambda } from "postgraphile/grafast";
import { sql } from "postgraphile/pg-sql2";
import { extendSchema } from "postgraphile/utils";

/** @import { PgCodec, PgSelectStep } from "postgraphile/@dataplan/pg" */
/** @import { FieldArgs } from "postgraphile/grafast" */
/** @import { SQL } from "postgraphile/pg-sql2" */

const LARGEST_ID = 2 ** 31 - 1;

/**
 * The id in a cursor of `following`, whose function must know where to start.
 * @param {unknown} cursor
 * @returns {number}
 */
function idIn(cursor) {
  return typeof cursor === "string" ? JSON.parse(atob(cursor)).at(-1) : LARGEST_ID;
}

/**
 * @param {PgSelectStep} $posts
 * @param {SQL} fragment A unique key, which the cursors carry.
 * @param {PgCodec} codec
 */
function descending($posts, fragment, codec) {
  $posts.orderBy({ fragment, codec, direction: "DESC", nullable: false });
  $posts.setOrderIsUnique();
  return connection($posts);
}

/** @param {PgSelectStep} $posts */
function byHot($posts) {
  $posts.where(sql`${$posts.alias}.parent_id is null and not ${$posts.alias}.is_hidden`);
  return descending($posts, sql`${$posts.alias}.hot_key`, TYPES.bigint);
}

export const FeedsPlugin = extendSchema((build) => {
  const { posts } = build.input.pgRegistry.pgResources;

  /** @param {FieldArgs} args */
  function mentions(args) {
    const $posts = posts.find();
    const alias = sql.identifier(Symbol("mentions"));
    const handle = $posts.placeholder(args.getRaw("account"), TYPES.text);
    const conditions = [sql`${alias}.post_id = ${$posts.alias}.id`];
    $posts.join({ type: "inner", from: sql`mentions`, alias, conditions });
    $posts.where(sql`${alias}.account_id = (select id from accounts where handle = ${handle})`);
    $posts.where(sql`not ${$posts.alias}.is_hidden`);
    return descending($posts, sql`${alias}.post_id`, TYPES.int);
  }

  /** @param {FieldArgs} args */
  function following(args) {
    const $posts = posts.find();
    const handle = $posts.placeholder(args.getRaw("account"), TYPES.text);
    const before = $posts.placeholder(lambda(args.getRaw("after"), idIn, true), TYPES.int);
    const first = $posts.placeholder(args.getRaw("first"), TYPES.int);
    // One more than the page answers `hasNextPage`.
    const ids = sql`(select following_ids(${handle}, ${before}, ${first} + 1))::integer[]`;
    $posts.where(sql`${$posts.alias}.id = any(${ids})`);
    return descending($posts, sql`${$posts.alias}.id`, TYPES.int);
  }

  return {
    typeDefs: `
      enum Sort { HOT }

      extend type Query {
        hot: PostConnection!
        category(name: String!, sort: Sort!): PostConnection!
        mentions(account: String!): PostConnection!
        following(account: String!): PostConnection!
      }
    `,
    objects: {
      Query: {
        plans: {
          hot: () => byHot(posts.find()),
          category: (_, args) => byHot(posts.find({ category: args.getRaw("name") })),
          mentions: (_, args) => mentions(args),
          following: (_, args) => following(args),
        },
      },
    },
  };
});
