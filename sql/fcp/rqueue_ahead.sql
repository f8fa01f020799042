-- One row a segment of a period after :last, which has arrived before that period's snapshot.
SELECT record, ac FROM _fcp_rqueue WHERE monitor = :monitor AND period > :last;
