# Every key of Duet's configuration. The values are the defaults, except for name, the two listen addresses and peers.
# Relative paths start at this file's folder. `duetd --config FILE --check` validates a file.

name: alice
# Jobs, programs, and encrypted results, keys and pools. One daemon at a time may use it.
state_dir: state
# This daemon's private key, from `duet init`. Partners pin its fingerprint. `duet identity` replaces it.
identity: identity.key
# What the state folder is encrypted under. Keep it outside that folder, as `duet init` does. By default, the systemd
# credential storage.key, or else state/storage.key.
# storage_key: /etc/duet/storage.key

log:
  level: info # debug, info, warning or error
  format: text # or json: an object to a line

api:
  # Whoever can open this socket is an admin, and can submit jobs and read every result.
  socket: duet.sock
  mode: "0660"
  # group: duet
  # For clients on other machines, with mutual TLS only. These three files are read again when they change.
  # listen: 0.0.0.0:7450
  # certificate: api.crt
  # key: api.key
  # client_ca: clients-ca.crt
  # clients:
  #   backend:
  #     role: submit # read-only, submit or admin
  #     certificate_name: backend.bank.example # a DNS or URI name of its certificate; by default, the client's name
  #     peers: [bob] # leave it out for all

link:
  # Leave it out to only dial.
  listen: 0.0.0.0:7451
  # Jobs that can run at once with each peer, from 2 to 64. The smaller of the two sides' values applies. Two more may run
  # if they are much shorter than the others. A large job also spreads over this many threads. The default
  # is the number of cores, but at least 4 and at most 32.
  # lanes: 4
  # A peer that is silent for this long is down.
  peer_timeout: 8s
  # Running jobs wait this long for a link that is down, and then fail.
  resume_timeout: 5m
  # On a link that is up, a job fails if for this long the peer neither sends nor computes anything for it.
  stall_timeout: 60s

metrics:
  # Prometheus, at /metrics, with no authentication. Leave it out for none.
  listen: 127.0.0.1:9451

limits:
  # Working memory for planning and running jobs, for refills, and for what is cached of them. A job waits for room, and
  # fails if it alone needs more; `duet inspect` says how much it needs.
  memory: 2GiB
  # Per peer: jobs that have not started (at most 16384), and their inputs.
  waiting_jobs: 1024
  waiting_inputs: 2GiB
  # Per peer: the inputs of its standing offers, which stay in memory.
  offer_inputs: 2GiB
  # Per peer: the indexes of its offers that this daemon fetches, and likewise those of this side's offers to it. They are
  # on the disk and in memory. With 0, no call uses an index.
  indexes: 2GiB
  # Per client: the requests, uploads and `ReadOutputs` calls that are in progress.
  uploads: 2GiB
  # The sources of all stored programs. Their compiled circuits take up to a quarter as much again.
  program_storage: 4GiB
  # Refills of pools leave this much of the disk free.
  free_disk: 512MiB
  # How long an ended job and its result are kept. A lower value applies only to jobs that end after the change.
  job_retention: 30d
  # How long running jobs may go on after SIGTERM.
  shutdown_grace: 30s

peers:
  bob:
    # Leave it out to only accept. One side of a pair must be able to dial the other.
    address: duet.bob.example:7451
    # Of bob's public key; a list while he changes it.
    fingerprint: sha256:9f2c000000000000000000000000000000000000000000000000000000000000
    # semi-honest, covert or malicious. A job is refused unless its --security, or the protocol that it names, gives this.
    min_security: semi-honest
    # The only programs that may run with bob, by the digests that `duet inspect` prints. Leave it out to allow any.
    # programs: [5d1e000000000000000000000000000000000000000000000000000000000000]
    # The link, as `--protocol auto` takes it to be. The worse of the two sides' figures applies, or these by default.
    # network: {round_trip: 20ms, bandwidth: 100Mbit}
    # Each pool refills from its low mark to its high one. The larger of the two sides' marks applies.
    # The first three defaults apply at once, and the others once a job has used the pool. Most are lower if `ot` rules
    # out Ferret. docs/pools.md lists every pool.
    # pools:
    #   ot-send: {low: 512k, high: 1024k}
    #   ot-receive: {low: 512k, high: 1024k}
    #   bit-triples: {low: 16M, high: 64M}
    #   ring64-triples: {low: 50k, high: 100k}
    #   fp-triples: {low: 500, high: 1k}
    # How oblivious transfers are made: auto, alsz, softspoken or ferret. Ferret sends by far the least, and adds the
    # LPN assumption. auto uses it for refills and large jobs, unless the peer names alsz or softspoken.
    ot: auto
    # false on BOTH sides gives the papers' unchecked OTs, which hide inputs only from a partner who runs Duet unchanged.
    checked_ot: true
    # How ring triples are made: auto, 1-of-2, 1-of-2^L or 1-of-4^L. The last two save traffic only under alsz.
    triple_strategy: auto
    # Products that make one triple for spdz: 3, or 4 for a wider margin and 13% more traffic. The larger side's applies.
    mascot_tau: 3
    # The most that bob's pools may take of the disk, and their refills of the link in each direction (like 45Mbit).
    pool_disk: 1GiB
    refill_bandwidth: none
    # Keys, and the pools made from them, are replaced at this age.
    max_key_age: 30d
