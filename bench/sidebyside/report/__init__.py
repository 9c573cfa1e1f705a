"""What is made of the timings: verdicts, the stored figures, tables and the chart."""
