import { useVirtualizer } from '@tanstack/react-virtual';
import { useRef } from 'react';
import { createRoot } from 'react-dom/client';

function List() {
  const box = useRef(null);
  const list = useVirtualizer({ count: 5000, getScrollElement: () => box.current, estimateSize: () => 40 });
  return (
    <div ref={box} id="parcels" style={{ height: 480, width: 400, overflow: 'auto' }}>
      <div style={{ height: list.getTotalSize(), position: 'relative' }}>
        {/* Keyed by position, so that scrolling gives the same nodes to other parcels. */}
        {list.getVirtualItems().map(({ index, start }, position) => (
          <div key={position} style={{ position: 'absolute', height: 40, transform: `translateY(${start}px)` }}>
            <span>Parcel {index} of 5000</span> <button onClick={() => report(`tracked ${index}`)}>Track</button>
          </div>
        ))}
      </div>
    </div>
  );
}

createRoot(document.getElementById('app')).render(<List />);
