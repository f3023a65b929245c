term: spring
start: 2027-01-11
seed: a-test-seed
timezone: Europe/Zurich
late: {grace_minutes: 15, percent_per_day: 10, max_percent: 50}
limits: {cpu_seconds: 1}
assignments:
