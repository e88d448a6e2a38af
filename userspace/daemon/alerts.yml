# SPDX-License-Identifier: GPL-2.0-only
# Example alerts for Prometheus. List this file under rule_files.
groups:
  - name: reprieve
    rules:
      - alert: ReprieveDown
        expr: reprieve_up == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Nothing on {{ $labels.instance }} is protected. Run reprieve doctor."

      - alert: ReprieveSwitchedOff
        expr: reprieve_off == 1
        for: 1d
        labels: {severity: info}
        annotations:
          summary: "The emergency stop is still set on {{ $labels.instance }}."

      - alert: ReprieveSettingsRefused
        expr: reprieve_reload_failed == 1
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} runs on its last good policy. Run reprieve check."

      # A series appears with its first crash, which increase() alone would miss.
      - alert: ReprieveRecovered
        expr: >
          increase(reprieve_incidents_total{verdict="recovered"}[15m]) > 0
          or (reprieve_incidents_total{verdict="recovered"}
              unless reprieve_incidents_total offset 15m)
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.program }} survived a crash, and may be damaged. Run reprieve info."

      - alert: ReprieveOverBudget
        expr: increase(reprieve_over_budget_total[15m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "A program on {{ $labels.instance }} crashes too often to be recovered."

      - alert: ReprieveLosingRecords
        expr: increase(reprieve_unrecorded_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "Crashes on {{ $labels.instance }} are not being stored. Is the disk full?"
