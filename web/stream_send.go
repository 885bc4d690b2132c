package web

import (
	"github.com/meshdeck/meshdeck/views/ui"
	"github.com/meshdeck/meshdeck/web/delta"
)

// hasHeader, on a stream's request, says which regions and items the tab has.
const hasHeader = "Meshdeck-Has"

// send brings the regions that differ up to date, and tells the tab the state if that has changed.
func (s *pageStream) send(regions []ui.Region, state string) error {
	if err := s.sendRegions(regions); err != nil {
		return err
	}
	if state == s.state {
		return nil
	}
	s.state = state
	return s.out.signal(signals{State: state})
}

func (s *pageStream) sendRegions(regions []ui.Region) error {
	if len(regions) == 0 {
		return nil
	}
	// Most regions never change, so their pieces are worth remembering only once they have.
	remembers := s.caughtUp || s.page.Busy
	had := s.has
	s.has = make(map[string]delta.Memory, len(regions))
	var changes []string
	for _, region := range regions {
		memory, err := s.sendRegion(region, had[region.ID], &changes)
		if err != nil {
			return err
		}
		if !remembers {
			memory = delta.Memory{Hash: region.Hash}
		}
		s.has[region.ID] = memory
	}
	s.caughtUp = true
	return s.out.change(changes)
}

// sendRegion patches a region whole, or adds its change to those of this update. It returns what the tab then has.
func (s *pageStream) sendRegion(region ui.Region, had delta.Memory, changes *[]string) (delta.Memory, error) {
	// The page's whole content has no hash.
	unchanged := region.Hash != "" && region.Hash == had.Hash
	if unchanged && !s.caughtUp && s.page.Busy {
		return had.Confirm(region), nil
	}
	if unchanged {
		return had, nil
	}
	if region.Hash == "" || !s.takesChanges {
		return delta.Memory{Hash: region.Hash}, s.out.patch(region)
	}
	change, has, err := had.Change(region)
	*changes = append(*changes, region.ID+" "+string(change))
	return has, err
}
