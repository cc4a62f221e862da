-- Fills in the counts after the bulk load. From then on `publish` keeps them.

-- The planner knows nothing of these tables yet, and would compare every pair of rows.
set local enable_nestloop = off;
set local work_mem = '512MB';

update posts
set like_count = given.likes, reply_count = given.replies, points = given.points
from (
  select post_id, sum(likes) likes, sum(replies) replies,
    coalesce(sum(likes + 2 * replies) filter (where account_id <> author_id), 0) points
  from (
    select post_id, account_id, 1 likes, 0 replies from likes
    union all
    select parent_id, author_id, 0, 1 from posts where parent_id is not null
  ) acts
  join posts on id = post_id
  group by post_id
) given
where id = given.post_id;

update accounts
set following_count = followed.count
from (select account_id, count(*) from follows group by account_id) followed
where id = followed.account_id;
