-- An index or a function made for each query of the benchmark.

alter table accounts add primary key (id), add unique (handle);
alter table posts add primary key (id);
-- Undoes the scattering by the update of the counts.
cluster posts using posts_pkey;
alter table posts add constraint author foreign key (author_id) references accounts;
comment on constraint author on posts is '@fieldName author';
alter table likes add primary key (post_id, account_id);
alter table follows add primary key (account_id, target_id);
alter table mentions add primary key (account_id, post_id);

create index on posts (hot_key) where parent_id is null and not is_hidden;
create index on posts (category, hot_key) where parent_id is null and not is_hidden;
create index on posts (author_id, id) where parent_id is null and not is_hidden;
create index on posts (id) include (author_id) where parent_id is null and not is_hidden;

-- No one plan suits every viewer, so this picks the quickest for the number of follows.
create function following_ids(viewer_handle text, before integer, wanted integer) returns integer[]
language plpgsql stable as $$
declare
  viewer integer;
  followed integer;
begin
  select id, following_count into viewer, followed from accounts where handle = viewer_handle;
  if followed < 200 then
    -- Merges the newest posts of each author.
    return array(
      select newest.id from follows, lateral (
        select id from posts
        where author_id = target_id and id < before and parent_id is null and not is_hidden
        order by id desc limit wanted
      ) newest
      where account_id = viewer
      order by newest.id desc limit wanted
    );
  elsif followed < 2000 then
    -- Scans by time against a hash of the follows. `is true` keeps the planner from making it a join.
    return array(
      select id from posts
      where id < before and parent_id is null and not is_hidden
        and (author_id in (select target_id from follows where account_id = viewer)) is true
      order by id desc limit wanted
    );
  end if;
  -- Scans by time and looks each author up, as the page is full before a hash would be built.
  return array(
    select id from posts
    where id < before and parent_id is null and not is_hidden
      and (select true from follows where account_id = viewer and target_id = author_id)
    order by id desc limit wanted
  );
end $$;

-- Takes Feedloom's own `post`, `like` and `follow` events, with one statement for each kind.
create function publish(events jsonb) returns integer
language sql volatile as $$
  with added as (
    insert into posts (id, author_id, created_at, category, text)
    select post.id, (select id from accounts where handle = post.author), at, category, text
    from jsonb_to_recordset(jsonb_path_query_array(events, '$[*].post'))
      post (id integer, author text, at timestamptz, category text, text text)
    returning id, author_id, text
  )
  insert into mentions
  select accounts.id, added.id
  from added join accounts on handle = substring(text from '@(\w+)') and accounts.id <> author_id;

  with added as (
    insert into likes
    select post, (select id from accounts where handle = account)
    from jsonb_to_recordset(jsonb_path_query_array(events, '$[*].like')) act (account text, post integer)
    on conflict do nothing
    returning *
  )
  update posts
  set like_count = like_count + cardinality(likers),
    points = points + cardinality(array_remove(likers, author_id))
  from (select post_id, array_agg(account_id) likers from added group by post_id) liked
  where id = liked.post_id;

  with added as (
    insert into follows
    select (select id from accounts where handle = account), (select id from accounts where handle = target)
    from jsonb_to_recordset(jsonb_path_query_array(events, '$[*].follow')) act (account text, target text)
    on conflict do nothing
    returning account_id
  )
  update accounts
  set following_count = following_count + followed.count
  from (select account_id, count(*) from added group by account_id) followed
  where id = followed.account_id;

  select jsonb_array_length(events);
$$;
