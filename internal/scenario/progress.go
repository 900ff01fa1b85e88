package scenario

import (
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
)

const progressEvery = 100 * time.Millisecond

// showProgress draws a bar until the function that it returns is called, which erases it.
func (p *pass) showProgress() (stop func()) {
	if p.progress == nil {
		return func() {}
	}
	label := "messages sent "
	if p.checked {
		label = "messages visible "
	}
	bars := mpb.New(mpb.WithOutput(p.progress), mpb.WithWidth(50), mpb.WithRefreshRate(progressEvery), mpb.WithAutoRefresh())
	bar := bars.AddBar(p.MessageCount, mpb.PrependDecorators(decor.Name(label)), mpb.AppendDecorators(decor.CountersNoUnit("%d / %d "), decor.Elapsed(decor.ET_STYLE_GO)))
	done := make(chan struct{})
	go func() {
		for {
			select {
			case <-done:
				bar.Abort(true)
				return
			case <-time.After(progressEvery):
			}
			count, visible := p.recorder.Progress()
			if p.checked {
				count = visible
			}
			bar.SetCurrent(min(count, p.MessageCount-1)) // a full bar would end, while queries may remain
		}
	}()
	return func() {
		close(done)
		bars.Wait()
	}
}
