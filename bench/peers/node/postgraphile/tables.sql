-- All that a page shows of a post is in its row, so that a page joins only its authors.

create type label as (value text);

create table accounts (
  id integer not null,
  handle text not null,
  display_name text,
  following_count integer not null default 0
);

-- Feedloom's hot score above the id, which breaks ties. One unique column makes each cursor an index range.
create function hot_key(id integer, created_at timestamptz, points integer) returns bigint
language sql immutable
return round(
  (round(log(1.0::float8 + points) * 64) / 64 + date_part('epoch', created_at) / 10000) * 65536
)::bigint << 28 | id;

-- Ids are in order of time.
create table posts (
  id integer not null,
  author_id integer not null,
  parent_id integer,
  created_at timestamptz not null,
  category text,
  text text not null,
  labels label[] not null default '{}',
  is_hidden boolean not null default false,
  like_count integer not null default 0,
  repost_count integer not null default 0,
  reply_count integer not null default 0,
  points integer not null default 0,
  hot_key bigint not null generated always as (hot_key(id, created_at, points)) stored
);

create table likes (post_id integer not null, account_id integer not null);
create table follows (account_id integer not null, target_id integer not null);
create table mentions (account_id integer not null, post_id integer not null);
