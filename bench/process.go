package main

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"time"
)

// A program reads SQL from standard input and answers in CSV.
type program struct {
	name    string
	dialect dialect
	command []string
	setup   string
	// dataFlag comes before the place of a stored database, if anything does.
	dataFlag []string
}

type process struct {
	program
	cmd *exec.Cmd
	in  io.WriteCloser
	out *csv.Reader
}

// marker is selected after each statement, to show where its answer ends.
const marker = "end_of_answer"

func (p program) start(threads int) (*process, error) {
	cmd := exec.Command(p.command[0], p.command[1:]...)
	cmd.Stderr = os.Stderr
	in, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	started := &process{program: p, cmd: cmd, in: in, out: csv.NewReader(out)}
	started.out.FieldsPerRecord = -1
	if p.setup != "" {
		_, _, err = started.query(p.setup)
	}
	return started, errors.Join(err, started.setThreads(threads))
}

func (p *process) setThreads(threads int) error {
	_, _, err := p.query(p.dialect.setThreads(threads))
	return err
}

// query returns the rows below the header, and the time until the last was read.
func (p *process) query(sql string) (rows [][]string, elapsed time.Duration, err error) {
	if p.dialect == clickHouse {
		sql = inClickHouseSQL(sql)
	}
	start := time.Now()
	if _, err := fmt.Fprintf(p.in, "%s;\nSELECT 1 AS %s;\n", strings.TrimRight(sql, "; \n"), marker); err != nil {
		return nil, 0, fmt.Errorf("%s: %w", p.name, err)
	}
	for {
		record, err := p.out.Read()
		if err != nil {
			return nil, 0, fmt.Errorf("%s failed on %s: %w", p.name, sql, err)
		}
		if record[0] == marker {
			elapsed = time.Since(start)
			_, err = p.out.Read()
			return rows[min(1, len(rows)):], elapsed, err
		}
		rows = append(rows, record)
	}
}

// stop ends the process and returns its peak resident memory in bytes.
func (p *process) stop() (int64, error) {
	if err := errors.Join(p.in.Close(), p.cmd.Wait()); err != nil {
		return 0, fmt.Errorf("%s: %w", p.name, err)
	}
	peak := p.cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "linux" {
		peak *= 1024
	}
	return peak, nil
}

// A field is one running process of each program, Tenon first.
type field []*process

// withField runs f on fresh processes, and returns each one's peak memory.
func (s *settings) withField(f func(field) error) (peaks []float64, err error) {
	var all field
	for _, p := range s.peers {
		started, startErr := p.start(s.threads)
		if started != nil {
			all = append(all, started)
		}
		err = errors.Join(err, startErr)
	}
	if err == nil {
		err = f(all)
	}
	for _, p := range all {
		peak, stopErr := p.stop()
		peaks, err = append(peaks, float64(peak)), errors.Join(err, stopErr)
	}
	return peaks, err
}

func (f field) exec(statements ...string) error {
	for _, p := range f {
		if _, err := p.exec(statements); err != nil {
			return err
		}
	}
	return nil
}

func (p *process) exec(statements []string) (total time.Duration, err error) {
	for _, statement := range statements {
		_, elapsed, err := p.query(statement)
		if err != nil {
			return 0, err
		}
		total += elapsed
	}
	return total, nil
}
